#include "lib/event/group.h"

#include <errno.h>

#include "lib/event/event_name.h"
#include "lib/event/event_pmu.h"
#include "lib/event/modifiers.h"
#include "lib/host/perf_call.h"
#include "lib/json/jsonw.h"

/* Borrowed events, the leader first. */
struct group {
	struct event **members;
	size_t count;
};

static bool kernel_inherits_reads(const struct attr *attr)
{
	struct perf_call call = perf_dummy_call();

	call.attr.flags |= ATTR_INHERIT;
	call.attr.sample_type = attr->sample_type & (PERF_SAMPLE_READ | PERF_SAMPLE_TID);
	return perf_try(&call) != EINVAL;
}

/* Why the kernel would refuse the group if it had `inherit`, or null if it would not. */
static char *inherit_obstacle(const struct group *group, bool exact)
{
	for (size_t i = 0; i < group->count; i++) {
		const struct event *event = group->members[i];
		const struct attr *attr = &event->attr;
		struct attr opened = *attr;

		opened.sample_type |= event->added.sample_type;
		if (!(attr->flags & ATTR_INHERIT))
			return mem_printf("a group must agree on it, and %s lacks it",
					  event_title(event));
		if (exact && (attr_writes_records(attr) || event->has_aux) &&
		    !event->target->cpus.count)
			return mem_strdup("an inherited event has a ring only on one CPU, and "
					  "--exact opens none for each");
		if (attr->sample_type & PERF_SAMPLE_READ && !kernel_inherits_reads(&opened))
			return mem_strdup("to inherit an event whose samples have READ takes Linux "
					  "6.12, and TID");
	}
	return NULL;
}

/* Drops the default `inherit` of named events if the kernel would refuse the group with it. */
static void settle_inherit(const struct group *group, bool exact, struct warnings *warnings)
{
	const struct event *first = NULL;

	for (size_t i = 0; i < group->count; i++) {
		const struct event *event = group->members[i];

		if (event->attr.flags & ATTR_INHERIT && !event->inherits_by_default)
			return;
		if (!first && event->attr.flags & ATTR_INHERIT)
			first = event;
	}

	AUTO_FREE char *obstacle = first ? inherit_obstacle(group, exact) : NULL;

	if (!obstacle)
		return;
	for (size_t i = 0; i < group->count; i++)
		for (struct event *event = group->members[i]; event; event = event->fallback)
			if (event->inherits_by_default)
				event->attr.flags &= ~ATTR_INHERIT;

	struct error *warning = warnings_add(
		warnings, "inherit is left out, so new threads and children are not followed: %s",
		obstacle);

	error_hint(warning, "to follow them, watch a --cgroup%s; \"inherit\": false accepts this",
		   exact ? " or list the CPUs with --cpu" : "");
	event_blame(first, error_field(warning, "inherit"));
}

static struct error *narrow_to_target(struct event *event, const char *root)
{
	AUTO_FREE char *pmu = mem_strdup(event->pmus[0].name);
	AUTO_FREE char *cpus = numbers_format(&event->target->cpus);

	event_pmu_narrow(event, root, &event->target->cpus);
	if (event->pmu_count)
		return NULL;
	return event_blame(
		event,
		error_hint(error_new(ERROR_REQUEST, "PMU %s serves none of the CPUs %s", pmu, cpus),
			   "leave --cpu out, and the event opens on its PMU's CPUs"));
}

/* Adds the CPUs on which a shared PMU of @event is to be opened. */
static struct error *choose_cpus(struct event *event, const struct completion *c,
				 struct numbers *cpus)
{
	bool listed = event->target->cpus.count;

	/* --exact opens on the CPUs that were written, whatever the PMU says. */
	if (c->exact && event->pmu_count == 1 && (listed || !event->pmus[0].shared))
		event_forget_pmus(event);

	struct error *err =
		listed && event->pmu_count ? narrow_to_target(event, c->sources->pmu_root) : NULL;

	for (size_t i = 0; i < event->pmu_count; i++)
		for (size_t n = 0; event->pmus[i].shared && n < event->pmus[i].cpus.count; n++)
			numbers_add(cpus, event->pmus[i].cpus.items[n]);
	return err;
}

/*
 * Opens a group that has a shared (uncore) PMU only on the CPUs in that PMU's cpumask. On every
 * CPU, it would count the same thing many times.
 */
static struct error *settle_cpus(const struct group *group, const struct completion *c,
				 struct warnings *warnings)
{
	AUTO_NUMBERS struct numbers cpus = { 0 };
	const struct event *leader = group->members[0];
	struct error *err = NULL;

	for (size_t i = 0; !err && i < group->count; i++)
		err = choose_cpus(group->members[i], c, &cpus);
	if (err || !cpus.count)
		return err;
	if (leader->target->kind == TARGET_COMMAND && c->count_only)
		event_blame(leader,
			    warnings_add(warnings, "its PMU knows no tasks, so it counts the whole "
						   "machine while the command runs"));
	else if (leader->target->kind != TARGET_ALL)
		return NULL;

	struct target *target = targets_add(c->targets);

	target->kind = TARGET_ALL;
	numbers_sort(&cpus);
	numbers_copy(&target->cpus, &cpus);
	for (size_t i = 0; i < group->count; i++) {
		struct event *event = group->members[i];

		/* Outside a group, the fallback may use another PMU, so it keeps the old target. */
		for (; event; event = group->count > 1 ? event->fallback : NULL) {
			event->target = target;
			if (event->inherits_by_default)
				event->attr.flags &= ~ATTR_INHERIT;
		}
	}
	return NULL;
}

/* Splits a weak group (modifier W) that the PMU cannot hold. Returns whether it was split. */
static bool break_up(const struct group *group, struct warnings *warnings)
{
	const struct event *leader = group->members[0];

	if (group->count == 1 || !modifiers_have(leader, 'W') ||
	    event_pmu_group_fits(group->members, group->count))
		return false;
	for (size_t i = 0; i < group->count; i++)
		for (struct event *event = group->members[i]; event; event = event->fallback)
			free(TAKE(event->group));

	struct error *warning = warnings_add(
		warnings, "its weak group of %zu is refused as a whole, so each event opens alone",
		group->count);

	event_blame(leader,
		    error_hint(warning, "make smaller groups of those that must run together"));
	return true;
}

static struct error *settle(const struct group *group, const struct completion *c,
			    struct warnings *warnings)
{
	struct error *err = settle_cpus(group, c, warnings);

	if (!err && target_is_task(group->members[0]->target))
		settle_inherit(group, c->exact, warnings);
	return err;
}

static struct error *settle_or_break_up(const struct group *group, const struct completion *c,
					struct warnings *warnings)
{
	struct error *err = NULL;

	if (!break_up(group, warnings))
		return settle(group, c, warnings);
	for (size_t i = 0; !err && i < group->count; i++)
		err = settle(&(struct group){ &group->members[i], 1 }, c, warnings);
	return err;
}

struct error *group_settle_all(const struct events *events, const struct completion *completion,
			       struct warnings *warnings)
{
	AUTO_FREE struct group *groups = mem_array(events->count + 1, sizeof(*groups));
	AUTO_JSON json_t *leaders = json_object(); /* the index of each, by its group's label */
	struct error *err = NULL;

	for (size_t i = 0; i < events->count; i++) {
		const char *label = events->items[i]->group;
		const json_t *leader = label ? json_object_get(leaders, label) : NULL;
		struct group *group = &groups[leader ? (size_t)json_integer_value(leader) : i];

		if (label && !leader)
			json_object_set_new(leaders, label, json_integer((s64)i));
		/* NOLINTNEXTLINE(bugprone-sizeof-expression): the elements are pointers. */
		*MEM_PUSH(group->members, group->count) = events->items[i];
	}
	for (size_t i = 0; i < events->count; i++) {
		if (!err && groups[i].count)
			err = settle_or_break_up(&groups[i], completion, warnings);
		free(groups[i].members);
	}
	return err;
}
