/*
 * The runner's signals: those that events raise, and the SIGTERM by which perf2json stops the
 * runner. They have handlers, since polling for blocked signals would take a system call after
 * every step.
 */
#pragma once

#include "lib/script/runner.h"

void runner_catch_signals(struct runner *r);

/*
 * From now on, a signal in the calling thread runs the handler steps of @r, or none if @r is null.
 */
void runner_take_signals(struct runner *r);

/* Takes the handlers' steps for the signals that have had to wait. Call it without the lock. */
void runner_run_handlers(struct runner *r);

/* gettid() without a system call. */
int runner_own_tid(void);
