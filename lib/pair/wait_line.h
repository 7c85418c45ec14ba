/* The line of a wait is the waiting thread's, though the sample that began it may be the waker's.
 */
#pragma once

#include "lib/pair/rules.h"
#include "lib/pair/sched_events.h"

#define WAIT_COMM_SIZE 16

struct wait_line {
	struct record rec;
	char comm[WAIT_COMM_SIZE + 1];
};

/* The line has the time of @entry and, for PAIR_OFFCPU, its stack. It points into @entry. */
void wait_line_make(struct wait_line *line, const struct sched_events *events, enum pair_kind kind,
		    const struct record *entry, s32 pid, s32 tid);

/* A thread that never ran has no sample, so its line has no entry and no stack. */
struct record wait_line_of_sleeper(const struct sleeper *sleeper, const struct source *switches);
