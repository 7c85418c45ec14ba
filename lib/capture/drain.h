/*
 * Moving records from the rings to the queue. The capturing thread does it when
 * the kernel says that a ring is filling, and the print thread does it on a
 * timer, so that a lone record need not wait. Each call takes a lock.
 *
 * While the queue is full the rings are left alone; the kernel then drops
 * records, and counts them.
 */
#pragma once

#include <stdatomic.h>

#include "lib/live/session.h"
#include "lib/stream/queue.h"

struct drain {
	struct session *session;
	const struct catalog *catalog;
	struct queue *queue;
	size_t pass_limit; /* the most bytes in one pass; SIZE_MAX unless memory is short */

	/* Any thread may read these. */
	_Atomic u64 records, lost; /* taken so far, and reported by LOST records */
	_Atomic u64 drained_at;
	atomic_bool ever_full;

	/* Private. */
	pthread_mutex_t lock;
	struct pass *pass; /* being gathered; null after the last */
	bool dump_wanted, found_damage;
};

void drain_init(struct drain *drain, struct session *session, const struct catalog *catalog,
		struct queue *queue);

/* Before drain_begin(): the first pass is to have what existing_gather() finds. */
void drain_existing(struct drain *drain, enum event_role role, u64 time);

/* Once the rings are mapped: sizes the queue, and queues the first pass. */
void drain_begin(struct drain *drain);

/* Queues one pass over the rings, if there is room. Returns how many bytes it has. */
size_t drain_rings(struct drain *drain);

/* The next pass is to have a READ for each counting event, or a dump of the backward rings. */
void drain_counts(struct drain *drain);
void drain_dump(struct drain *drain);

/* Once the events are stopped: queues a pass, full or not. Call it until it is the last. */
void drain_finish(struct drain *drain);
bool drain_is_finished(struct drain *drain);

void drain_free(struct drain *drain);
