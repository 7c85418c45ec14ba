/*
 * The thread that prints. It is the only one that may wait for stdout. It takes
 * passes from the queue, decides how far time order is safe, and when the queue
 * closes, ends the stream.
 */
#pragma once

#include <semaphore.h>

#include "lib/live/gather.h"

/*
 * A record becomes visible in its ring a little after it is stamped: some
 * microseconds, unless its virtual CPU is paused. It has this long to show up.
 */
#define ORDER_HOLD (20 * NS_PER_MS)

struct print_thread {
	struct pipeline *pipeline; /* the thread closes it */
	struct session *session;
	struct queue queue;
	int wake_fd; /* an eventfd, written when the queue has room, and when a flag below is set */
	int tid;

	/* The draining thread sets these before its first pass, and before it closes the queue. */
	struct pipeline_start start;
	struct error *err;
	bool ever_full;

	/* The print thread's news. */
	_Atomic u64 records, lost;
	atomic_bool satisfied; /* more records would be in vain */
	atomic_bool finished;

	/* Private. */
	pthread_t thread;
	sem_t running;
};

/* Starts the thread, and returns once ->tid is set. */
struct error *print_thread_start(struct print_thread *printing, struct pipeline *pipeline,
				 struct session *session);

/* Waits for the thread, after queue_close(), and returns the error to exit with. */
struct error *print_thread_join(struct print_thread *printing);
