/*
 * The scheduler's two pairs. "offcpu" lasts from when a thread leaves a CPU until it runs again,
 * and "runq" from when it becomes runnable while off a CPU: woken, new, or preempted.
 *
 * Wakeups are seen for the whole machine, but switches only for the target's threads. So a wakeup
 * of a thread that has not been seen switching is kept as ->is_unselected, and counts only if
 * the thread is then seen to run.
 */
#pragma once

#include "lib/pair/open_pairs.h"

struct waits;

struct waits *waits_new(struct open_pairs *open, const struct options *options);
void waits_free(struct waits *waits);

/* Refuses a run or a recording that lacks the events. */
struct error *waits_plan(struct waits *waits, const struct catalog *catalog);

bool waits_is_wakeup(const struct waits *waits, const struct record *rec);

/* Whether @rec is a SWITCH record that names its thread and time. */
static inline bool waits_is_switch_record(const struct record *rec)
{
	const u64 fields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;

	return (rec->type == PERF_RECORD_SWITCH || rec->type == PERF_RECORD_SWITCH_CPU_WIDE) &&
	       !rec->error && (rec->sample.fields & fields) == fields;
}

/* Returns true if @rec is one of the scheduler's, and so has no line of its own. */
bool waits_take(struct waits *waits, struct record *rec);

/*
 * If a thread has slept since the run began, the time at which it was seen asleep; else UINT64_MAX.
 */
u64 waits_asleep_since(struct waits *waits);

void waits_end_thread(struct waits *waits, s32 tid);

/*
 * Forgets the threads' states at a gap. At the gap that ends the run, prints the unfinished waits.
 */
void waits_gap(struct waits *waits, const struct gap *gap);

/* There are no more records: warns of the waits whose ends were not among them. */
void waits_finish(struct waits *waits);
