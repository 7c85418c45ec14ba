/*
 * Time order across rings and within each. A ring is nearly sorted, so a batch
 * is cut into runs wherever time goes back, and a heap merges the runs. That
 * is a stable sort, at a cost per record logarithmic in the number of runs.
 */
#pragma once

#include "lib/stream/batch.h"

struct order_item {
	u64 time;
	struct source *source;
	u32 offset;
	bool timed;
};

struct order_run {
	u64 key, serial; /* the next item's time, and the order of arrival to break ties */
	const struct order_item *next, *end;
	const struct batch *batch;
	struct indexed_batch *indexed;
};

struct order {
	bool unordered; /* keep the order of arrival */
	u64 newest;	/* the latest timestamp so far */

	/* Private. */
	struct order_run *heap;
	size_t run_count;
	u64 rival; /* the earliest time in all runs but heap[0] */
	u64 serial;
	u64 *ring_times;
	size_t ring_count;
};

/* The oldest waiting record. The pointers last until order_pop(). */
struct ordered {
	const u8 *data;
	const struct batch *batch;
	struct source *source; /* null if its id is unknown */
	bool timed;	       /* otherwise ->time is ->previous_time */
	u64 time;
	u64 previous_time; /* of the record before it in its ring */
};

/* Takes ownership of @batch. */
void order_add(struct order *order, const struct catalog *catalog, struct batch *batch);

static inline struct ordered order_item_record(const struct batch *batch,
					       const struct order_item *item)
{
	return (struct ordered){
		.data = batch->data + item->offset,
		.batch = batch,
		.source = item->source,
		.timed = item->timed,
		.time = item->time,
		.previous_time = item[-1].time,
	};
}

/* Shows the oldest record, if it is stamped up to @limit. */
static inline bool order_peek(const struct order *order, u64 limit, struct ordered *next)
{
	const struct order_run *run = order->heap;

	if (!order->run_count || (run->next->time > limit && !order->unordered))
		return false;
	*next = order_item_record(run->batch, run->next);
	return true;
}

/* For order_pop(): moves heap[0] to its new place, or drops it if it has no more records. */
void order_settle(struct order *order);

/* Removes the record that order_peek() showed. */
static inline void order_pop(struct order *order)
{
	struct order_run *run = order->heap;

	if (++run->next == run->end || run->next->time >= order->rival)
		order_settle(order);
}

/* The oldest records, in order: the items from ->next that are before both ->end and ->until. */
struct order_span {
	const struct batch *batch;
	const struct order_item *next, *end;
	u64 until;
};

/* Shows some of the oldest records that are stamped up to @limit, or none. All are of one batch. */
static inline struct order_span order_peek_span(const struct order *order, u64 limit)
{
	const struct order_run *run = order->heap;

	if (!order->run_count)
		return (struct order_span){ 0 };
	return (struct order_span){ run->batch, run->next, run->end,
				    limit < order->rival && !order->unordered ? limit + 1
									      : order->rival };
}

/* Removes the first @count records that order_peek_span() showed, which is at least one. */
static inline void order_pop_span(struct order *order, size_t count)
{
	order->heap->next += count - 1;
	order_pop(order);
}

void order_free(struct order *order);
