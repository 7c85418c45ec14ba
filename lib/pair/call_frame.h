/* Tells a task's calls apart: who made a call, and where on its stack. */
#pragma once

#include "lib/record/source.h"

/*
 * A number for the sample's task, normally the tid. The samples of every CPU's idle task, and of
 * all tasks outside the pid namespace, have the tid 0. Such a task gets a number above 32 bits,
 * made from its global pid or its CPU.
 */
u64 call_frame_task(const struct record *rec);

/* Like call_frame_task(), but for Go code it is the goroutine, which may change threads in a call.
 */
u64 call_frame_caller(const struct record *rec);

/* Whether the samples of @source have the user's stack pointer. */
bool call_frame_is_sampled(const struct source *source);

/*
 * The stack pointer as it was when the probed function was called, which is equal for a call's
 * entry and exit, and lower for a deeper call. A goroutine's stack moves as it grows, so there the
 * result counts from the stack's top. Returns 0 if @rec does not show it.
 */
u64 call_frame_stack(const struct record *rec, bool is_exit);

/* Whether a probe's sample is from a uprobe. */
static inline bool call_frame_is_user(const struct record *rec)
{
	return rec->source->is_uprobe ||
	       (rec->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
}
