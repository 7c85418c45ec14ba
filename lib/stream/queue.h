/*
 * The bounded buffer between the thread that drains rings and the one that
 * prints. The draining thread never waits here: it asks whether there is room, and if not
 * leaves the rings alone, so that the kernel drops records and counts them.
 *
 * The unit is a pass, one look at every ring. A pass goes in whole, so the
 * queue can exceed its limit by what the rings hold.
 */
#pragma once

#include <pthread.h>

#include "lib/stream/batch.h"

struct pass {
	struct pass *next;
	struct batch *first, *last;
	size_t size;
	u64 began, ended;	     /* on CLOCK_MONOTONIC */
	u64 time;		     /* when it began, on the clock of the records */
	bool is_last;		     /* the events were stopped before it */
	bool is_partial;	     /* for lack of memory, it left records in a ring */
	bool has_gap;		     /* it dropped records that it could not count */
	u64 enabled_at, disabled_at; /* when the events were all on, or began to go off; or 0 */
	struct sleeper *sleepers;    /* at ->enabled_at, sorted by tid */
	size_t sleeper_count;
	struct warnings warnings;
};

struct queue {
	pthread_mutex_t lock;
	pthread_cond_t filled;
	struct pass *first, *last;
	size_t size;
	_Atomic size_t limit;
	bool closed;
	int room_fd; /* an eventfd, not owned, that is written when a full queue has room again */
};

struct pass *pass_new(void);
void pass_add(struct pass *pass, struct batch *batch);

/* Removes the first batch and gives it to the caller; null when there is none. */
struct batch *pass_take(struct pass *pass);
void pass_free(struct pass *pass);

void queue_init(struct queue *queue, size_t limit, int room_fd);
size_t queue_size(struct queue *queue);

static inline bool queue_is_full(struct queue *queue)
{
	return queue_size(queue) >= queue->limit;
}

/* Takes ownership of @pass, full or not. */
void queue_push(struct queue *queue, struct pass *pass);
void queue_close(struct queue *queue);

#define QUEUE_FOR_EVER (~0ULL)

/* Waits for a pass. Null at @deadline, on CLOCK_MONOTONIC, or once the queue is spent. */
struct pass *queue_pop(struct queue *queue, u64 deadline);

/* Whether it is closed and empty. */
bool queue_is_spent(struct queue *queue);

/* Sets up a lock whose holder borrows the priority of a real-time thread that waits for it. */
void queue_init_lock(pthread_mutex_t *lock);

/* The queue must be empty. */
void queue_free(struct queue *queue);
