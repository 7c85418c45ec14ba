#include "lib/plan/own_events.h"

#include "lib/host/perf_call.h"
#include "lib/host/procfs.h"

static void add_dummy(struct events *events, enum event_role role, struct target *target, u64 flags)
{
	static const char *const names[] = {
		[ROLE_MAPPINGS] = "perf2json:mappings",
		[ROLE_FORKS] = "perf2json:forks",
		[ROLE_LIFETIME] = "perf2json:lifetime",
		[ROLE_SWITCHES] = "perf2json:switches",
	};
	struct event *event = events_add(events);

	event->name = (char *)names[role];
	event->role = role;
	event->target = target;
	event->attr = perf_dummy_call().attr;
	event->attr.flags |= flags;
	event->attr.sample_type = PERF_SAMPLE_TID;
}

static struct target *add_target(struct targets *targets, enum target_kind kind)
{
	struct target *target = targets_add(targets);

	target->kind = kind;
	return target;
}

/* A sample needs every mapping of its process, whichever thread made it on whichever CPU. */
static void watch_mappings(struct events *events, struct targets *targets)
{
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

void own_events_add(struct events *events, struct targets *targets, bool symbols, bool has_command)
{
	const size_t requested = events->count;

	if (symbols)
		watch_mappings(events, targets);
	for (size_t i = 0; i < requested; i++) {
		const struct event *event = events->items[i];
		struct target *target = event->target;

		if (event->probe && target_is_task(target) && !(event->attr.flags & ATTR_INHERIT) &&
		    !is_watched(events, requested, ROLE_FORKS, target))
			add_dummy(events, ROLE_FORKS, target, ATTR_TASK);
		if (!has_command && target_is_task(target) && event->attr.flags & ATTR_INHERIT &&
		    !attr_writes_records(&event->attr) &&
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
