/*
 * The names of a Chrome trace's threads. A run on all CPUs learns the name of every thread on the
 * machine, so a name is kept here until its thread has something to show.
 */
#pragma once

#include "lib/base/idmap.h"
#include "lib/record/record.h"

struct trace_thread {
	s32 pid, tid;
	bool is_shown; /* the trace has this name already */
	char name[];
};

/* Zeroed, it is empty. */
struct trace_threads {
	struct idmap by_tid;
};

/* Gives a thread its name. ->is_shown stays as it was unless the name is a new one. */
struct trace_thread *trace_threads_name(struct trace_threads *threads, s32 pid, s32 tid,
					struct bytes name);

/* Follows a COMM, FORK or EXIT. Returns the thread that it names, or null. */
struct trace_thread *trace_threads_follow(struct trace_threads *threads, const struct record *rec);

static inline struct trace_thread *trace_threads_find(const struct trace_threads *threads, s32 tid)
{
	return idmap_get(&threads->by_tid, (u32)tid);
}

void trace_threads_free(struct trace_threads *threads);
