/* Whom an event watches: what the user wrote, and the tasks and CPUs that it comes to. */
#pragma once

#include "lib/base/number.h"

enum target_kind {
	TARGET_COMMAND,
	TARGET_TASKS, /* processes or threads that were already running */
	TARGET_ALL,
	TARGET_CGROUP,
};

/* What a counting event has a line for: its one total, or each of these. */
enum per_mode {
	PER_EVENT,
	PER_CPU,
	PER_THREAD,
	PER_CGROUP,
};

struct target {
	/* As written. */
	struct numbers pids, tids; /* a pid of -1 means everything */
	struct strings cgroups;
	struct numbers cpus; /* none, or -1, means any */
	bool all;

	/* From target_classify(), which also empties ->cpus if they mean any. */
	enum target_kind kind;

	/* From target_resolve(). */
	struct numbers
		subjects;      /* the pid arguments of perf_event_open(): tids, -1 or cgroup fds */
	struct numbers nested; /* the fds of cgroups that are inside one of those */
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

/* Whether it says whom to watch, as opposed to only where. */
bool target_names_tasks(const struct target *target);

/* Takes from @outer whichever of the tasks and the CPUs @target does not name. */
void target_complete(struct target *target, const struct target *outer);

/* The fewest fds that an event on @target takes, by what was written. */
size_t target_least_fds(const struct target *target);

struct error *target_classify(struct target *target, bool has_command);

/* Scans each process for its threads once: a second scan would double what they inherit. */
struct error *target_resolve(struct target *target, int command_pid);

bool target_equal(const struct target *a, const struct target *b);
void target_free(struct target *target);

/* The subjects are numbered from 0, and the nested cgroups follow them. */
static inline int target_subject(const struct target *target, size_t index)
{
	return index < target->subjects.count
		       ? target->subjects.items[index]
		       : target->nested.items[index - target->subjects.count];
}

static inline bool target_is_task(const struct target *target)
{
	return target->kind == TARGET_COMMAND || target->kind == TARGET_TASKS;
}
