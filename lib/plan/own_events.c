#include "lib/plan/own_events.h"

#include "lib/host/perf_call.h"
#include "lib/host/procfs.h"

static void add_dummy(struct events *events, enum event_role role, struct target *target, u64 flags)
{
	static const char *const names[] = {
		[ROLE_MAPPINGS] = "perf2json:mappings",	  [ROLE_FORKS] = "perf2json:forks",
		[ROLE_LIFETIME] = "perf2json:lifetime",	  [ROLE_EXECS] = "perf2json:execs",
		[ROLE_SWITCHES] = "perf2json:switches",	  [ROLE_THREADS] = "perf2json:threads",
		[ROLE_ADDRESSES] = "perf2json:addresses",
	};
	struct event *event = events_add(events);

	event->name = (char *)names[role];
	event->role = role;
	event->target = target;
	event->attr = perf_dummy_call().attr;
	event->attr.flags |= flags;
	event->attr.sample_type = PERF_SAMPLE_TID | (role == ROLE_SWITCHES ? PERF_SAMPLE_CPU : 0);
}

static struct target *add_target(struct targets *targets, enum target_kind kind)
{
	struct target *target = targets_add(targets);

	target->kind = kind;
	return target;
}

static void add_cgroups(struct target *to, const struct target *from)
{
	for (size_t i = 0; i < from->cgroups.count; i++)
		strings_add(&to->cgroups, mem_strdup(from->cgroups.items[i]));
}

/*
 * A sample needs every mapping of its process, whichever thread made it on whichever CPU, even
 * before the process joined a watched cgroup. But a recording keeps all that this event reports,
 * and must not have the names and mappings of tasks outside the cgroups.
 */
static void watch_mappings(struct events *events, struct targets *targets, bool is_recording)
{
	struct target *cgroups = NULL;
	const struct target *last = NULL;
	u64 flags = ATTR_MMAP | ATTR_MMAP2 | ATTR_COMM | ATTR_COMM_EXEC | ATTR_TASK |
		    (perf_supports(ATTR_BUILD_ID, 0) ? ATTR_BUILD_ID : 0);
	AUTO_NUMBERS struct numbers pids = { 0 };
	u64 ksymbol = perf_supports(ATTR_KSYMBOL, 0) ? ATTR_KSYMBOL : 0;
	bool all = false, command = false, kernel = false, children = false;

	for (size_t i = 0; i < events->count; i++) {
		const struct target *target = events->items[i]->target;

		if (!attr_samples(&events->items[i]->attr) || events->items[i]->serves_others)
			continue;
		kernel |= !(events->items[i]->attr.flags & ATTR_EXCLUDE_KERNEL);
		/* perf's unwinder finds a file's tables through its mappings that are not code. */
		if (HAS_SAMPLED(&events->items[i]->attr, STACK_USER) ||
		    HAS_SAMPLED(&events->items[i]->added, STACK_USER))
			flags |= ATTR_MMAP_DATA;
		if (target == last)
			continue;
		last = target;
		if (target->kind == TARGET_CGROUP && is_recording)
			add_cgroups(cgroups = cgroups ?: add_target(targets, TARGET_CGROUP),
				    target);
		else
			all |= !target_is_task(target);
		command |= target->kind == TARGET_COMMAND;
		children |= target->children;
		numbers_copy(&pids, &target->pids);
		for (size_t j = 0; j < target->tids.count; j++)
			numbers_add(&pids, procfs_process(PROCFS, target->tids.items[j]));
		numbers_sort(&pids);
	}
	if (all) {
		add_dummy(events, ROLE_MAPPINGS, add_target(targets, TARGET_ALL), flags | ksymbol);
		return;
	}

	/*
	 * Watch KSYMBOL on all CPUs: another process usually loads the BPF code that a task runs.
	 */
	if (kernel && ksymbol && perf_may_watch_cpus())
		add_dummy(events, ROLE_MAPPINGS, add_target(targets, TARGET_ALL), ksymbol);
	else if (kernel)
		flags |= ksymbol;
	if (cgroups)
		add_dummy(events, ROLE_MAPPINGS, cgroups, flags);
	if (command)
		add_dummy(events, ROLE_MAPPINGS, add_target(targets, TARGET_COMMAND),
			  flags | ATTR_INHERIT);
	if (pids.count) {
		struct target *target = add_target(targets, TARGET_TASKS);

		numbers_copy(&target->pids, &pids);
		target->children = children;
		add_dummy(events, ROLE_MAPPINGS, target, flags | ATTR_INHERIT);
	}
}

static bool is_watched(const struct events *events, size_t first, enum event_role role,
		       const struct target *target)
{
	for (size_t i = first; i < events->count; i++)
		if (events->items[i]->role == role &&
		    target_equal(events->items[i]->target, target))
			return true;
	return false;
}

/* After an exec the variable is gone, and the breakpoint would report whatever has its address. */
static void end_breakpoint_at_exec(struct event *event)
{
	if (!(event->attr.flags & ATTR_ENABLE_ON_EXEC) && perf_supports(ATTR_REMOVE_ON_EXEC, 0))
		event->added.flags |= ATTR_REMOVE_ON_EXEC;
}

void own_events_add(struct events *events, struct targets *targets, const struct own_needs *needs)
{
	const size_t requested = events->count;

	if (needs->mappings)
		watch_mappings(events, targets, needs->is_recording);
	for (size_t i = 0; i < requested; i++) {
		struct event *event = events->items[i];
		struct target *target = event->target;

		if (event->variable && target_is_task(target)) {
			end_breakpoint_at_exec(event);
			if (!(needs->mappings && attr_samples(&event->attr)) &&
			    !is_watched(events, requested, ROLE_EXECS, target))
				add_dummy(events, ROLE_EXECS, target,
					  ATTR_COMM | ATTR_COMM_EXEC |
						  (event->attr.flags & ATTR_INHERIT));
		}
		if (event->probe && target_is_task(target) && !(event->attr.flags & ATTR_INHERIT) &&
		    (!event->spec || target_inherits(target)) &&
		    !is_watched(events, requested, ROLE_FORKS, target))
			add_dummy(events, ROLE_FORKS, target, ATTR_TASK);
		if (event->has_aux && event->filter && strchr(event->filter, '@') &&
		    !is_watched(events, requested, ROLE_ADDRESSES, target))
			add_dummy(events, ROLE_ADDRESSES, target, ATTR_MMAP);
		if (!needs->has_command && target_is_task(target) &&
		    event->attr.flags & ATTR_INHERIT && !attr_writes_records(&event->attr) &&
		    !is_watched(events, requested, ROLE_LIFETIME, target))
			add_dummy(events, ROLE_LIFETIME, target,
				  event->attr.flags & (ATTR_INHERIT | ATTR_INHERIT_THREAD));
	}
}

void own_events_add_switches(struct events *events, struct targets *targets,
			     const struct numbers *online)
{
	const size_t earlier = events->count;
	const struct target *last = NULL;

	for (size_t i = 0; i < earlier; i++) {
		const struct event *event = events->items[i];
		const struct target *watched = event->target;

		if (event->role != ROLE_REQUESTED || !attr_samples(&event->attr) ||
		    watched == last || !target_misses_cpus(watched, online))
			continue;

		struct target *rest = add_target(targets, watched->kind);

		for (size_t n = 0; n < online->count; n++)
			if (!numbers_contain(&watched->cpus, online->items[n]))
				numbers_add(&rest->cpus, online->items[n]);
		target_complete(rest, watched);
		last = watched;
		if (!is_watched(events, earlier, ROLE_SWITCHES, rest))
			add_dummy(events, ROLE_SWITCHES, rest,
				  ATTR_CONTEXT_SWITCH | (event->attr.flags & ATTR_INHERIT));
	}
}

/* The event needs no inherit, since a thread that exists now makes the first new thread. */
void own_events_add_threads(struct events *events, struct targets *targets,
			    const struct numbers *pids)
{
	struct target *target = add_target(targets, pids ? TARGET_TASKS : TARGET_COMMAND);

	if (pids)
		numbers_copy(&target->pids, pids);
	add_dummy(events, ROLE_THREADS, target, ATTR_TASK);
}
