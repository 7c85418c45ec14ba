/*
 * Time order across rings and within each. A ring is nearly sorted, so a batch
 * is cut into runs wherever time steps back, and a heap merges the runs. That
 * is a stable sort, at a cost per record logarithmic in the number of runs.
 */
#pragma once

#include "lib/stream/batch.h"

struct order {
	bool unordered; /* keep the order of arrival */
	u64 newest;	/* the latest timestamp so far */

	/* Private. */
	struct run *heap;
	size_t run_count;
	u64 serial;
	u64 *ring_times;
	size_t ring_count;
};

/* A record in its turn. The pointers last until order_pop(). */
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

/* Shows the oldest record, if it is stamped up to @limit. */
bool order_peek(const struct order *order, u64 limit, struct ordered *next);

/* Moves past that record. */
void order_pop(struct order *order);

void order_free(struct order *order);
