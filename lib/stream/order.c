#include "lib/stream/order.h"

/* A batch and its index, kept until the last of its runs has been merged. */
struct indexed_batch {
	struct batch *batch;
	struct order_item *items; /* items[0] has only the time of the ring's previous record */
	size_t runs;
};

static inline bool precedes(const struct order_run *a, const struct order_run *b)
{
	return a->key != b->key ? a->key < b->key : a->serial < b->serial;
}

static void refresh_key(const struct order *order, struct order_run *run)
{
	run->key = order->unordered ? 0 : run->next->time;
}

static void push_run(struct order *order, struct indexed_batch *indexed, size_t first, size_t end)
{
	struct order_run run = {
		.serial = order->serial++,
		.next = indexed->items + first,
		.end = indexed->items + end,
		.batch = indexed->batch,
		.indexed = indexed,
	};
	size_t at = order->run_count;

	refresh_key(order, &run);
	(void)MEM_PUSH(order->heap, order->run_count);
	for (; at && precedes(&run, &order->heap[(at - 1) / 2]); at = (at - 1) / 2)
		order->heap[at] = order->heap[(at - 1) / 2];
	order->heap[at] = run;
	indexed->runs++;
}

static inline void sift_root_down(struct order *order)
{
	struct order_run *heap = order->heap;

	for (size_t at = 0, child; (child = 2 * at + 1) < order->run_count; at = child) {
		child += child + 1 < order->run_count && precedes(&heap[child + 1], &heap[child]);
		if (!precedes(&heap[child], &heap[at]))
			break;

		struct order_run parent = heap[at];

		heap[at] = heap[child];
		heap[child] = parent;
	}
}

static void release(struct indexed_batch *indexed)
{
	if (!indexed)
		return;
	batch_free(indexed->batch);
	free(indexed->items);
	free(indexed);
}

/* What the last sample with ->id has shown. */
struct known_id {
	u64 id;
	struct source *source;
	size_t time_at; /* 0 in an unused entry */
};

/* Returns the number of items. */
static size_t index_batch(struct indexed_batch *indexed, const struct catalog *catalog, u64 time)
{
	const struct batch *batch = indexed->batch;
	const bool has_one_source = batch->exclusive || catalog->count == 1;
	const size_t id_at = has_one_source ? 0 : record_sample_id_at(&batch->like->attr);
	size_t count = 1, capacity = 2 + batch->size / 32;
	struct order_item *items = mem_resize(NULL, capacity * sizeof(*items));
	struct known_id known_ids[32] = { 0 };

	items[0].time = time;
	for (size_t at = 0, end = batch->size; at < end; count++) {
		const u8 *data = batch->data + at;
		struct record_header header = record_header_at(data);
		bool is_sample = header.type == PERF_RECORD_SAMPLE && id_at + 8 <= header.size;
		u64 id = is_sample && id_at ? load_u64(data + id_at) : 0;
		struct known_id *known = &known_ids[id % ARRAY_SIZE(known_ids)];

		if (unlikely(count == capacity))
			items = mem_resize(items, (capacity *= 2) * sizeof(*items));
		if (is_sample && known->id == id && known->time_at &&
		    known->time_at + 8 <= header.size) {
			time = load_u64(data + known->time_at);
			items[count] = (struct order_item){ time, known->source, at, true };
		} else {
			struct source *source = batch_source(batch, catalog, data);
			bool timed =
				source && record_time(batch_attr(batch, source, data), data, &time);

			if (is_sample && timed)
				*known = (struct known_id){ id, source,
							    record_sample_time_at(&source->attr) };
			items[count] = (struct order_item){ time, source, at, timed };
		}
		at += header.size;

		/* Samples with equal headers have one size, so the loop need not load each size. */
		if (id_at || !is_sample || !items[count].timed)
			continue;
		for (; count + 1 < capacity && at + header.size <= end &&
		       load_u64(batch->data + at) == load_u64(data);
		     at += header.size) {
			record_prefetch_ahead(batch->data + at, header.size);
			time = load_u64(batch->data + at + known->time_at);
			items[++count] = (struct order_item){ time, known->source, at, true };
		}
	}
	indexed->items = mem_resize(items, count * sizeof(*items));
	return count;
}

void order_add(struct order *order, const struct catalog *catalog, struct batch *batch)
{
	struct indexed_batch *indexed = mem_alloc(sizeof(*indexed));

	while (order->ring_count <= batch->ring)
		(void)MEM_PUSH(order->ring_times, order->ring_count);
	indexed->batch = batch;

	/*
	 * order_pop() does not update the first run's key, and the new runs are compared with
	 * it.
	 */
	if (order->run_count)
		refresh_key(order, order->heap);
	order->rival = 0;

	size_t count = index_batch(indexed, catalog, order->ring_times[batch->ring]);
	const struct order_item *items = indexed->items;

	for (size_t first = 1, i = 2; i <= count; i++) {
		if (i < count && (items[i].time >= items[i - 1].time || order->unordered))
			continue;
		order->newest = max_u64(order->newest, items[i - 1].time);
		push_run(order, indexed, first, i);
		first = i;
	}
	if (!batch->synthetic)
		order->ring_times[batch->ring] = items[count - 1].time;
	if (!indexed->runs)
		release(indexed);
}

void order_settle(struct order *order)
{
	struct order_run *run = order->heap;

	if (run->next == run->end) {
		if (!--run->indexed->runs)
			release(run->indexed);
		*run = order->heap[--order->run_count];
	} else {
		refresh_key(order, run);
	}
	sift_root_down(order);
	order->rival = ~0ULL;
	for (size_t child = 1; child <= 2 && child < order->run_count && !order->unordered; child++)
		order->rival = min_u64(order->rival, order->heap[child].key);
}

void order_free(struct order *order)
{
	for (size_t i = 0; i < order->run_count; i++)
		if (!--order->heap[i].indexed->runs)
			release(order->heap[i].indexed);
	free(order->heap);
	free(order->ring_times);
	*order = (struct order){ 0 };
}
