/*
 * Threads, their names, and the executable mappings of their processes, as of
 * the last record observed. A process lasts as long as any of its threads does.
 * A thread is still sampled for a moment after its EXIT record, so the most
 * recently ended ones are kept too.
 */
#pragma once

#include <sys/queue.h>

#include "lib/symbols/dso.h"
#include "lib/symbols/jit.h"

#define TASKS_ENDED_MAX 256

struct process {
	s32 pid;
	s32 parent; /* 0 if unknown */
	size_t threads;
	LIST_HEAD(, thread) running; /* the threads that have not ended */
	struct ranges mappings;	     /* each owner is a dso */
	u64 version;		     /* processes with equal versions have equal mappings */
	struct jit_map *jit;	     /* null until generated code is sampled */
	bool started_in_run;	     /* its program started during the run */
	u64 mapped_at;		     /* the time of its last mapping */
};

struct thread {
	s32 tid;
	struct process *process;
	LIST_ENTRY(thread) sibling; /* in the process's list, while it runs */
	char *comm;		    /* null if unknown */
	u64 exit_number;	    /* counts from 1 in order of ending; 0 while it runs */
};

struct tasks {
	struct dsos *dsos;
	struct idmap processes, threads;
	s32 ended[TASKS_ENDED_MAX]; /* tids, by ->exit_number */
	u64 exits;
	u64 versions; /* the last process ->version that was assigned */
	bool warned_of_jit;
};

/*
 * In a live run, these read procfs for a task that no record has introduced. Both may return null.
 */
struct process *tasks_process(struct tasks *tasks, s32 pid);
const char *tasks_comm(struct tasks *tasks, s32 pid, s32 tid);

/* Adds every task that is in procfs now. */
void tasks_survey(struct tasks *tasks);

/*
 * See symbolizer_preview() and symbolizer_observe(). Both accept any record, even a repeated one.
 */
void tasks_preview(struct tasks *tasks, const struct record *rec);
void tasks_observe(struct tasks *tasks, const struct record *rec);

/* There are no more records, even for the processes that still run. */
void tasks_finish(struct tasks *tasks);
void tasks_free(struct tasks *tasks);
