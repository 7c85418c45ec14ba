/*
 * The thread that prints. It is the only one that may wait for stdout. It takes
 * passes from the queue, decides how far time order is safe, and when the queue
 * closes, ends the stream.
 *
 * It also does all that is done on a timer while nothing happens, since it has
 * the policy SCHED_BATCH, and so its wakeups preempt no other task.
 */
#pragma once

#include "lib/capture/status.h"
#include "lib/pipeline/pipeline.h"

struct print_thread {
	struct pipeline *pipeline; /* the thread closes it */
	struct drain drain;
	struct status status;
	int output_fd;
	int wake_fd; /* an eventfd, written when the queue has room, and with ->wants_end */
	int tid;

	/* The capturing thread sets these before its first pass, and before it closes the queue. */
	struct pipeline_start start;
	struct error *err;

	/* Set when no more records would be printed, or none can come. */
	atomic_bool wants_end;

	/* Private. */
	pthread_t thread;
	sem_t running;
	atomic_bool is_raised;
	bool warned_of_reader;
};

/* Starts the thread, and that of the status line if one is wanted. Returns once ->tid is set. */
struct error *print_thread_start(struct print_thread *printing, struct pipeline *pipeline,
				 struct session *session, int output_fd);

/* How often the rings must be looked at, for no record to wait longer than --latency. */
u64 print_thread_tick(const struct session *s);

/* Gives the thread a larger share of the CPUs, if it has fallen behind. */
void print_thread_help(struct print_thread *printing);

/* Waits for the thread, after queue_close(), and returns the error to exit with. */
struct error *print_thread_join(struct print_thread *printing);
