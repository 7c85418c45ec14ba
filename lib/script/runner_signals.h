/*
 * The runner's signals: those that events raise, and the SIGTERM by which perf2json stops the
 * runner. They have handlers, since polling for blocked signals would take a system call after
 * every step.
 */
#pragma once

#include "lib/script/runner.h"

void runner_catch_signals(struct runner *r);
