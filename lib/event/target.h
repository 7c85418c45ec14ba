/* Whom an event watches: what the user wrote, and the tasks and CPUs that it comes to. */
#pragma once

#include "lib/base/number.h"

enum target_kind {
	TARGET_COMMAND,
	TARGET_TASKS, /* processes or threads that were already running */
	TARGET_ALL,
	TARGET_CGROUP,
};

/* The values of --per: whether a count is printed as one total, or split. */
enum per_mode {
	PER_EVENT,
	PER_CPU,
	PER_THREAD,
	PER_CGROUP,
};

/* The option "inherit": whether named events follow the threads and children made in the run. */
enum inheritance {
	INHERIT_DEFAULT,
	INHERIT_YES,
	INHERIT_NO,
};

struct target {
	/* As the user wrote them. */
	struct numbers pids, tids; /* a pid of -1 means everything */
	struct strings cgroups;
	struct numbers cpus; /* none, or -1, means any */
	bool all;
	bool children; /* ->pids also stand for the descendants that those processes have */
	enum inheritance inheritance;

	/* From target_classify(), which also empties ->cpus if they mean any. */
	enum target_kind kind;

	/* From target_resolve(). */
	struct numbers
		subjects; /* the pid arguments of perf_event_open(): tids, -1 or cgroup fds */
	struct numbers lone_tids;  /* those of ->tids that no process of ->pids has */
	struct numbers nested;	   /* fds of cgroups that lie inside a cgroup in ->subjects */
	const char **cgroup_names; /* as written, for each of the subjects and then the nested */
};

/* The targets of a request, which its events point to. */
struct targets {
	struct target **items;
	size_t count;
};

/* Adds an empty target, which @list owns. */
struct target *targets_add(struct targets *list);
void targets_free(struct targets *list);

/* Whether @target says which tasks to watch, and not only on which CPUs. */
bool target_names_tasks(const struct target *target);

/* Copies @outer's options, its tasks if @target names none, and likewise its CPUs. */
void target_complete(struct target *target, const struct target *outer);

/* The fewest fds that an event on @target takes, by what was written. */
size_t target_least_fds(const struct target *target);

struct error *target_classify(struct target *target, bool has_command);

/* Whether a named event on @target gets `inherit`. By default, a tid stands for one thread alone.
 */
bool target_inherits(const struct target *target);

/* Adds the threads that a target of TARGET_TASKS has now, and sorts @tids. */
void target_list_threads(const struct target *target, struct numbers *tids);

/* Adds the descendants of ->pids, but for this process and its own descendants. */
void target_list_descendants(const struct target *target, struct numbers *pids);

/* Fills in ->subjects. For the threads that start after that, see lib/live/attach.h. */
struct error *target_resolve(struct target *target, int command_pid);

bool target_equal(const struct target *a, const struct target *b);
void target_free(struct target *target);

/* The pid argument for @index, which counts through ->subjects and then ->nested. */
static inline int target_subject(const struct target *target, size_t index)
{
	return index < target->subjects.count
		       ? target->subjects.items[index]
		       : target->nested.items[index - target->subjects.count];
}

/* Whether @target lists CPUs, and leaves out one that is @online. */
static inline bool target_misses_cpus(const struct target *target, const struct numbers *online)
{
	for (size_t i = 0; target->cpus.count && i < online->count; i++)
		if (!numbers_contain(&target->cpus, online->items[i]))
			return true;
	return false;
}

static inline bool target_is_task(const struct target *target)
{
	return target->kind == TARGET_COMMAND || target->kind == TARGET_TASKS;
}
