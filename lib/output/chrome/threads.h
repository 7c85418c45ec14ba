/*
 * The names of a Chrome trace's threads. A run on all CPUs learns the name of every thread on the
 * machine, so a name is kept here until its thread has something to show.
 */
#pragma once

#include "lib/base/idmap.h"
#include "lib/record/record.h"

struct trace_thread {
	s32 pid, tid;
	bool is_shown; /* a thread_name event with this name has been written */
	char name[];
};

/* Start with a zeroed one. */
struct trace_threads {
	struct idmap by_tid;
};

/* Sets a thread's name, and clears ->is_shown if the name has changed. */
struct trace_thread *trace_threads_name(struct trace_threads *threads, s32 pid, s32 tid,
					struct bytes name);

/* Updates the names from a COMM, FORK or EXIT. Returns the thread that got a name, or null. */
struct trace_thread *trace_threads_follow(struct trace_threads *threads, const struct record *rec);

static inline struct trace_thread *trace_threads_find(const struct trace_threads *threads, s32 tid)
{
	return idmap_get(&threads->by_tid, (u32)tid);
}

void trace_threads_free(struct trace_threads *threads);
