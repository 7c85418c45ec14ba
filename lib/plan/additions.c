#include "lib/plan/additions.h"

#include <time.h>

#include "lib/abi/fields.h"
#include "lib/probe/probe.h"

/* Returns whether the attr now has @flag. */
static bool add_flag(struct planned *p, u64 flag)
{
	p->attr.flags |= flag & ~p->event->written.flags;
	return p->attr.flags & flag;
}

static bool has_clock(const struct attr *attr)
{
	return attr->flags & ATTR_USE_CLOCKID;
}

/* Only software events are sure never to fire in an NMI, where most clocks cannot be read. */
static bool can_take_clock(const struct planned *p, s32 clock)
{
	if (clock != CLOCK_MONOTONIC && clock != CLOCK_MONOTONIC_RAW &&
	    p->attr.type != PERF_TYPE_SOFTWARE)
		return false;
	return !(p->event->written.flags & ATTR_USE_CLOCKID) &&
	       attr_field_in_size(attr_field_find("clockid"), &p->attr);
}

/*
 * Chooses one clock for the run: the first that an event names, or else CLOCK_MONOTONIC. If some
 * event cannot be given a clock, all keep the kernel's default, so that their times compare.
 */
static void choose_clock(struct plan *plan, bool exact)
{
	plan->has_clock = !exact;
	plan->clock = CLOCK_MONOTONIC;
	plan_for_each(p, plan) {
		if (has_clock(&p->attr)) {
			plan->has_clock = true;
			plan->clock = attr_clockid(&p->attr);
			return;
		}
		if (!can_take_clock(p, plan->clock) && (plan_writes_records(p) || p->event->group))
			plan->has_clock = false;
	}
}

static const char *clock_name(const struct attr *attr)
{
	const char *name = names_name(&clock_names, (u32)attr_clockid(attr));

	return !has_clock(attr) ? "the kernel's default clock" : name ? name : "an unknown clock";
}

static struct error *check_one_clock(const struct plan *plan)
{
	const struct planned *first = NULL;

	plan_for_each(p, plan) {
		if (!plan_writes_records(p) || !(p->attr.sample_type & PERF_SAMPLE_TIME))
			continue;
		first = first ? first : p;
		if (clock_name(&p->attr) == clock_name(&first->attr))
			continue;

		struct error *err = error_new(
			ERROR_REQUEST,
			"it has %s and %s has %s, so their records cannot be ordered",
			clock_name(&p->attr), event_title(first->event), clock_name(&first->attr));

		error_hint(err, "give both \"clockid\": \"MONOTONIC\", or pass --unordered");
		return event_blame(p->event, error_field(err, "clockid"));
	}
	return NULL;
}

static void add_for_reading(struct planned *p, const struct plan *plan,
			    const struct plan_options *options)
{
	struct attr *attr = &p->attr;

	if (!attr_is_dummy(attr))
		attr->read_format |=
			PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;

	/* The members of a group must agree on the clock, even those that only count. */
	if ((plan_writes_records(p) || p->event->group) && plan->has_clock && !has_clock(attr) &&
	    can_take_clock(p, plan->clock)) {
		attr->flags |= ATTR_USE_CLOCKID;
		attr->clockid = plan->clock;
	}
	if (!plan_writes_records(p))
		return;
	attr->sample_type |= PERF_SAMPLE_TIME | p->event->added.sample_type;
	attr->sample_regs_user |= p->event->added.sample_regs_user;
	attr->sample_stack_user |= p->event->added.sample_stack_user;
	if (add_flag(p, ATTR_SAMPLE_ID_ALL))
		attr->sample_type |= PERF_SAMPLE_IDENTIFIER;
	if (options->format_lost)
		attr->read_format |= PERF_FORMAT_LOST;
	if (attr_samples(attr))
		attr->sample_type |= options->needed_fields;
	if (attr_samples(attr) && options->needed_fields & PERF_SAMPLE_CGROUP)
		add_flag(p, ATTR_CGROUP);
	if (options->symbols && attr_samples(attr))
		attr->sample_type |= PERF_SAMPLE_TID;
	if (options->symbols && attr->flags & ATTR_DEFER_CALLCHAIN)
		add_flag(p, ATTR_DEFER_OUTPUT);
}

static enum start choose_start(struct planned *p, const struct plan_options *options)
{
	const struct event *event = p->event;
	bool delayed = options->delayed && !attr_is_dummy(&p->attr);

	/* A member that is not disabled counts exactly while its leader does. */
	if (!options->exact && (p->leader == p || event->stays_disabled))
		add_flag(p, ATTR_DISABLED);
	if (event->stays_disabled || p->attr.flags & ATTR_ENABLE_ON_EXEC)
		return START_NEVER;
	if (delayed)
		return START_DELAYED;
	if (!(p->attr.flags & ATTR_DISABLED))
		return START_NEVER;
	if (event->target->kind == TARGET_COMMAND && !options->exact && !p->after_exec &&
	    add_flag(p, ATTR_ENABLE_ON_EXEC))
		return START_NEVER;
	return event->role == ROLE_MAPPINGS ? START_EARLY : START_AT_ONCE;
}

/*
 * Whether @p must be opened after the command's exec. A variable or a USDT semaphore has no address
 * until the program is loaded, and that exec would remove an event with remove_on_exec.
 */
static bool needs_loaded_command(const struct planned *p, bool exact)
{
	u64 on_exec = p->attr.flags & (ATTR_REMOVE_ON_EXEC | ATTR_ENABLE_ON_EXEC);

	if (p->event->variable)
		return p->event->target->kind != TARGET_TASKS;
	if (p->event->spec && p->event->spec->semaphore)
		return p->event->target->kind == TARGET_COMMAND;
	return p->event->target->kind == TARGET_COMMAND && !exact && on_exec == ATTR_REMOVE_ON_EXEC;
}

struct error *additions_apply(struct plan *plan, const struct plan_options *options)
{
	choose_clock(plan, options->exact);
	plan_for_each(p, plan)
		p->leader->after_exec |= needs_loaded_command(p, options->exact);
	plan_for_each(p, plan) {
		p->after_exec = p->leader->after_exec;
		p->start = choose_start(p, options);
		if (options->exact)
			continue;
		add_flag(p, p->event->added.flags);
		add_for_reading(p, plan, options);
		p->has_stopwatch =
			p->leader == p && p->attr.flags & ATTR_PINNED && plan_needs_counter(p);
		p->hides_self = !options->include_self && event_is_syscall(p->event) &&
				!target_is_task(p->event->target);
	}
	return options->unordered ? NULL : check_one_clock(plan);
}
