/*
 * The thread that prints a run, from START to SUMMARY. No other thread may wait for stdout, so a
 * slow reader delays neither the draining of rings, nor a step, nor the answer to Ctrl-C.
 *
 * The thread has the policy SCHED_BATCH, so its wakeups preempt no traced task.
 */
#pragma once

#include <semaphore.h>

#include "lib/live/engine.h"

struct print_thread {
	struct engine *engine;
	pthread_t thread;
	sem_t running;
};

/* Makes the engine's ->queue and ->wake_fd, and returns once its ->print_tid is set. */
struct error *print_thread_start(struct print_thread *printing, struct engine *engine);

/*
 * Waits until the thread has printed every queued pass and closed the pipeline. @err, which may be
 * null, is what ended the run. Returns the error to exit with.
 */
struct error *print_thread_join(struct print_thread *printing, struct error *err);
