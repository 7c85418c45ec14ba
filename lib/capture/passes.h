/*
 * The print thread's part of a capture: it feeds passes to the pipeline, decides up to which time
 * the records can be printed in order, and settles the totals. It also does all periodic work, on a
 * tick, so that the main thread, whose wakeups preempt other tasks, sleeps while nothing happens.
 */
#pragma once

#include "lib/capture/capture.h"

/* How often the rings must be drained, for no record to wait longer than --latency. */
u64 passes_tick_period(const struct session *s);

/* The print() and print_end() of struct engine_ops. */
u64 passes_print(struct engine *engine, struct pass *pass);
void passes_print_end(struct engine *engine);
