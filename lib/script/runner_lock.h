/*
 * The one lock of a script's tasks. It spins, since a sleep would be a context switch that events
 * could see. Neither function changes errno.
 */
#pragma once

#include "lib/script/runner.h"

void runner_lock(struct runner *r);

/*
 * Releases the lock. Then stops the runner if perf2json has asked for that, and takes the handler
 * steps of any signals that came while the lock was held.
 */
void runner_unlock(struct runner *r);

static inline bool runner_has_lock(const struct runner *r)
{
	return r->shared->lock == r->task + 1;
}

/* syscall() without the lock, so that the calls of several tasks can race in the kernel. */
#define RUNNER_CALL(r, ...) \
	({ \
		runner_unlock(r); \
		long ret_ = syscall(__VA_ARGS__); \
		runner_lock(r); \
		ret_; \
	})
