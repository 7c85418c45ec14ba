#include "lib/stream/gaps.h"

struct ring_history {
	u64 last, before_last; /* the times of the ring's last two records */
	bool loss_is_known;    /* the loss that the ring's next LOST reports has its gap already */
};

void gaps_add(struct gaps *gaps, struct gap gap)
{
	size_t at = gaps->count;

	(void)MEM_PUSH(gaps->items, gaps->count);
	for (; at > gaps->taken; at--) {
		const struct gap *other = &gaps->items[at - 1];

		if (other->from != gap.from ? other->from < gap.from : other->to <= gap.to)
			break;
		gaps->items[at] = *other;
	}
	gaps->items[at] = gap;
}

static struct ring_history *history_of(struct gaps *gaps, u64 ring)
{
	struct ring_history *history = idmap_get(&gaps->rings, ring);

	if (!history)
		idmap_put(&gaps->rings, ring, history = mem_alloc(sizeof(*history)));
	return history;
}

static bool is_loss(const u8 *data)
{
	u32 type = record_header_at(data).type;

	return type == PERF_RECORD_LOST || type == PERF_RECORD_LOST_SAMPLES;
}

static const struct attr *attr_of(const struct catalog *catalog, const struct batch *batch,
				  const u8 *data)
{
	return batch_attr(batch, batch_source(batch, catalog, data) ?: batch->like, data);
}

/* The timestamp of the record at @data, or @otherwise if there is no such record or timestamp. */
static u64 time_of(const struct catalog *catalog, const struct batch *batch, const u8 *data,
		   u64 otherwise)
{
	if (data && data < batch->data + batch->size)
		record_time(attr_of(catalog, batch, data), data, &otherwise);
	return otherwise;
}

/* Adds a gap of the ring of @batch. @witness is a record of that ring, or null. */
static void add_ring_gap(struct gaps *gaps, const struct catalog *catalog,
			 const struct batch *batch, const u8 *witness, struct gap gap)
{
	struct record rec = { 0 };

	if (batch->has_one_thread && witness)
		record_locate(&rec, attr_of(catalog, batch, witness), witness);
	if (!rec.error && rec.sample.fields & PERF_SAMPLE_TID && rec.sample.tid > 0)
		gap.tid = rec.sample.tid;
	gap.source = batch->has_one_event ? batch->like : NULL;
	gaps_add(gaps, gap);
}

static void find_in_ring(struct gaps *gaps, const struct catalog *catalog,
			 const struct batch *batch)
{
	struct ring_history *ring = history_of(gaps, batch->ring);
	const u8 *end = batch->data + batch->size, *previous = NULL;

	if (batch->follows_gap)
		add_ring_gap(gaps, catalog, batch, batch->size ? batch->data : NULL,
			     (struct gap){ ring->last,
					   time_of(catalog, batch, batch->data, ring->last + 1) });
	for (const u8 *data = batch->data, *next; data < end; data = next) {
		next = data + record_header_at(data).size;
		if (!is_loss(data)) {
			next = data + record_run_size((struct bytes){ data, end - data },
						      record_header_at(data));
		} else if (previous || !ring->loss_is_known) {
			u64 from = time_of(catalog, batch, previous, ring->last);
			u64 stamp = time_of(catalog, batch, data, 0);
			u64 after = time_of(catalog, batch, next, stamp ?: from + 1);

			add_ring_gap(gaps, catalog, batch, data,
				     (struct gap){ from, min_u64(stamp ?: after, after) });
		}
		previous = next - record_header_at(data).size;
	}
	if (batch->synthetic)
		return;
	ring->last = time_of(catalog, batch, previous, ring->last);
	ring->loss_is_known = batch->full_until;
	if (batch->full_until)
		add_ring_gap(gaps, catalog, batch, previous,
			     (struct gap){ ring->last, batch->full_until });
}

/* A recording does not say which ring a record is from. The CPU tells, or else the event's id. */
static u64 ring_of(const struct attr *attr, const u8 *data)
{
	size_t before = record_sample_time_at(attr) / 8 - 1 + HAS_SAMPLED(attr, TIME) +
			HAS_SAMPLED(attr, ADDR) + HAS_SAMPLED(attr, ID) +
			HAS_SAMPLED(attr, STREAM_ID);
	u64 cpu;

	if (HAS_SAMPLED(attr, CPU) &&
	    record_peek(attr, data, before, HAS_SAMPLED(attr, IDENTIFIER), &cpu))
		return cpu | BIT(63);
	return record_id(attr, data);
}

/*
 * A recording may be sorted, and then the first record after a loss stands before the LOST. So a
 * gap begins at the last record but one.
 */
static void find_in_recording(struct gaps *gaps, const struct catalog *catalog,
			      const struct batch *batch)
{
	const u8 *end = batch->data + batch->size;

	for (const u8 *data = batch->data; data < end; data += record_header_at(data).size) {
		const struct attr *attr = attr_of(catalog, batch, data);
		struct ring_history *ring = history_of(gaps, ring_of(attr, data));
		u64 time = 0;

		record_time(attr, data, &time);
		gaps->newest = max_u64(gaps->newest, time);

		/* A LOST_SAMPLES without a time is perf's closing total, which repeats the LOSTs.
		 */
		if (is_loss(data) && (time || record_header_at(data).type == PERF_RECORD_LOST))
			gaps_add(gaps, (struct gap){ batch->synthetic ? 0 : ring->before_last,
						     (time ?: gaps->newest) + 1 });
		else if (time)
			*ring = (struct ring_history){ time, ring->last };
	}
}

void gaps_find(struct gaps *gaps, const struct catalog *catalog, const struct batch *batch,
	       bool is_recording)
{
	if (!is_recording)
		find_in_ring(gaps, catalog, batch);
	else if (!batch->gaps_are_known)
		find_in_recording(gaps, catalog, batch);
}

void gaps_free(struct gaps *gaps)
{
	idmap_clear(&gaps->rings, free);
	free(gaps->items);
}
