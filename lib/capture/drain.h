/*
 * Moving records from the rings to the queue. The main thread drains when the kernel says that a
 * ring is filling, and the print thread drains on a timer, so that a lone record need not wait. A
 * lock lets only one thread drain at a time.
 *
 * While the queue is full the rings are left alone; the kernel then drops records, and counts them.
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

	/* Any thread may read the atomic members. */
	_Atomic u64 records, lost; /* records drained so far; the sum of their LOST records */
	_Atomic u64 drained_at;
	atomic_bool ever_full;

	/* The lock also covers the session's fds, which hotplug.c replaces until ->is_disabling. */
	pthread_mutex_t lock;
	bool is_disabling;

	/* Private. */
	struct pass *pass;  /* being gathered; null after the last */
	u64 *own_taken_off; /* by ring: what take_off_own_loss() has subtracted so far */
	size_t ring_count;
	bool dump_wanted, found_damage;
};

void drain_init(struct drain *drain, struct session *session, const struct catalog *catalog,
		struct queue *queue);

/* Adds the records of existing_gather() to the first pass. Call it before drain_begin(). */
void drain_existing(struct drain *drain, enum event_role role, u64 time);

/* Once the rings are mapped: sizes the queue, and queues the first pass. */
void drain_begin(struct drain *drain);

/* Queues one pass over the rings, unless the queue is full. Returns the pass's size in bytes. */
size_t drain_rings(struct drain *drain);

/*
 * The fds are enabled and disabled one by one, and meanwhile a call's exit can be missed. Call
 * drain_note_enabled() just after they are enabled, and drain_note_disabling() just before they are
 * disabled.
 */
void drain_note_enabled(struct drain *drain);
void drain_note_disabling(struct drain *drain);

/*
 * drain_counts() adds a READ for each counting event to the next pass, and drain_dump() adds the
 * contents of the backward rings.
 */
void drain_counts(struct drain *drain);
void drain_dump(struct drain *drain);

/*
 * Once the events are disabled: queues a pass, even if the queue is full. When memory is short one
 * pass may not empty the rings, so repeat until drain_is_finished().
 */
void drain_finish(struct drain *drain);
bool drain_is_finished(struct drain *drain);

void drain_free(struct drain *drain);
