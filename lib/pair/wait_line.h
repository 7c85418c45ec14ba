/*
 * The line of a wait. It names the waiting thread, even if the sample that began the wait was taken
 * in the thread that woke it.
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

/* The line of a thread that slept through the run. It has no entry and no stack. */
struct record wait_line_of_sleeper(const struct sleeper *sleeper, const struct source *switches);
