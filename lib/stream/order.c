#include "lib/stream/order.h"

struct item {
	u64 time;
	struct source *source;
	u32 offset;
	bool timed;
};

/* A batch and its index, kept until the last of its runs has been merged. */
struct held {
	struct batch *batch;
	struct item *items; /* the first stands for what came before in the ring */
	size_t runs;
};

struct run {
	u64 key, serial; /* the next item's time, and the order of arrival to break ties */
	const struct item *next, *end;
	struct held *held;
};

static inline bool precedes(const struct run *a, const struct run *b)
{
	return a->key != b->key ? a->key < b->key : a->serial < b->serial;
}

static void push_run(struct order *order, struct held *held, size_t first, size_t end)
{
	struct run run = {
		.key = order->unordered ? 0 : held->items[first].time,
		.serial = order->serial++,
		.next = held->items + first,
		.end = held->items + end,
		.held = held,
	};
	size_t at = order->run_count;

	(void)MEM_PUSH(order->heap, order->run_count);
	for (; at && precedes(&run, &order->heap[(at - 1) / 2]); at = (at - 1) / 2)
		order->heap[at] = order->heap[(at - 1) / 2];
	order->heap[at] = run;
	held->runs++;
}

static inline void sink_root(struct order *order)
{
	struct run *heap = order->heap;

	for (size_t at = 0, child; (child = 2 * at + 1) < order->run_count; at = child) {
		child += child + 1 < order->run_count && precedes(&heap[child + 1], &heap[child]);
		if (!precedes(&heap[child], &heap[at]))
			break;

		struct run parent = heap[at];

		heap[at] = heap[child];
		heap[child] = parent;
	}
}

static void release(struct held *held)
{
	if (!held)
		return;
	free(held->batch);
	free(held->items);
	free(held);
}

/* Returns the number of items. */
static size_t index_batch(struct held *held, const struct catalog *catalog, u64 time)
{
	const struct batch *batch = held->batch;
	size_t count = 1, capacity = 2 + batch->size / 64;

	held->items = mem_resize(NULL, capacity * sizeof(*held->items));
	held->items[0].time = time;
	for (size_t at = 0; at < batch->size; at += record_header_at(batch->data + at).size) {
		const u8 *data = batch->data + at;
		struct source *source = batch_source(batch, catalog, data);
		bool timed = source && record_time(batch_attr(batch, source, data), data, &time);

		if (count == capacity)
			held->items =
				mem_resize(held->items, (capacity *= 2) * sizeof(*held->items));
		held->items[count++] = (struct item){ time, source, at, timed };
	}
	return count;
}

void order_add(struct order *order, const struct catalog *catalog, struct batch *batch)
{
	struct held *held = mem_alloc(sizeof(*held));

	while (order->ring_count <= batch->ring)
		(void)MEM_PUSH(order->ring_times, order->ring_count);
	held->batch = batch;

	size_t count = index_batch(held, catalog, order->ring_times[batch->ring]);
	const struct item *items = held->items;

	for (size_t first = 1, i = 2; i <= count; i++) {
		if (i < count && (items[i].time >= items[i - 1].time || order->unordered))
			continue;
		order->newest = max_u64(order->newest, items[i - 1].time);
		push_run(order, held, first, i);
		first = i;
	}
	if (!batch->synthetic)
		order->ring_times[batch->ring] = items[count - 1].time;
	if (!held->runs)
		release(held);
}

bool order_peek(const struct order *order, u64 limit, struct ordered *next)
{
	const struct run *run = order->heap;

	if (!order->run_count || run->key > limit)
		return false;
	*next = (struct ordered){
		.data = run->held->batch->data + run->next->offset,
		.batch = run->held->batch,
		.source = run->next->source,
		.timed = run->next->timed,
		.time = run->next->time,
		.previous_time = run->next[-1].time,
	};
	return true;
}

void order_pop(struct order *order)
{
	struct run *run = order->heap;

	if (++run->next < run->end) {
		run->key = order->unordered ? 0 : run->next->time;
	} else {
		if (!--run->held->runs)
			release(run->held);
		*run = order->heap[--order->run_count];
	}
	sink_root(order);
}

void order_free(struct order *order)
{
	for (size_t i = 0; i < order->run_count; i++)
		if (!--order->heap[i].held->runs)
			release(order->heap[i].held);
	free(order->heap);
	free(order->ring_times);
	*order = (struct order){ 0 };
}
