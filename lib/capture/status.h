/*
 * The status line of a run. It has a thread of its own, so that the line is updated while stdout is
 * stalled, and so that a stopped terminal blocks no other thread.
 */
#pragma once

#include <semaphore.h>

#include "lib/capture/drain.h"

struct status {
	int tid; /* 0 if there is no thread */

	/* Private. */
	struct drain *drain;
	pthread_t thread;
	sem_t running, stopping;
};

/* Returns once ->tid is set. The line is drawn from the first drain on. */
struct error *status_start(struct status *status, struct drain *drain);

/* Does nothing if the thread is not running. */
void status_stop(struct status *status);
