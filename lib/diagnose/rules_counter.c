/*
 * Refusals by the drivers of a CPU's own counters. Drivers differ, so a rule here makes trial opens
 * or reads sysfs, and never goes by the CPU's name.
 */
#include <errno.h>

#include "lib/diagnose/refusal.h"
#include "lib/event/event_pmu.h"
#include "lib/host/pmu.h"

#define EXCLUDED_MODES (ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV)

/* Intel's topdown events in config. INTEL_METRIC_BITS tell one topdown metric from another. */
enum {
	INTEL_CODE_MASK = 0xffff,
	INTEL_SLOTS = 0x0400,
	INTEL_METRICS = 0x8000,
	INTEL_METRIC_BITS = 0x0700,
};

/* Whether the kernel must find a counter for the event in some PMU. */
static bool takes_counter(const struct planned *p)
{
	u32 type = p->attr.type;

	return !p->event->probe && type != PERF_TYPE_SOFTWARE && type != PERF_TYPE_TRACEPOINT &&
	       type != PERF_TYPE_BREAKPOINT;
}

static int try_flags(const struct refusal *r, u64 flags)
{
	struct perf_call call = *r->call;

	call.attr.flags = flags;
	return refusal_retry(&call);
}

/* Apple's PMU refuses every event that lacks exclude_guest. */
static struct error *guests_must_be_excluded(const struct refusal *r)
{
	if (!takes_counter(r->p) || refusal_has(r, ATTR_EXCLUDE_GUEST) ||
	    try_flags(r, r->attr->flags | ATTR_EXCLUDE_GUEST) == r->code)
		return NULL;
	return refusal_because("exclude_guest",
			       "add the modifier H, as in cycles:H, or \"exclude_guest\": true",
			       "this PMU cannot count in a guest, and takes only events that have "
			       "exclude_guest");
}

static struct error *lower_precision(u64 asked, u64 level, bool drop_modes)
{
	const char *modes = "remove exclude_user, exclude_kernel and exclude_hv, or :u and :k";

	if (level == asked)
		return refusal_because("precise_ip exclude_kernel exclude_user", modes,
				       "with precise_ip, this PMU cannot leave out a CPU mode");
	if (!level)
		return refusal_because(
			"precise_ip",
			"remove precise_ip, or the modifier p; P takes the most that "
			"there is",
			"this PMU cannot make this event precise");

	AUTO_FREE char *fix =
		mem_printf("use precise_ip %llu, which is :%.*s%s%s", level, (int)level, "pp",
			   drop_modes ? ", and " : "", drop_modes ? modes : "");

	return refusal_because(
		"precise_ip", fix,
		"precise_ip is %llu, and this PMU allows at most %llu for this event", asked,
		level);
}

/*
 * AMD hands a precise event to IBS, which allows precise_ip up to 2, and cannot exclude a CPU mode.
 */
static struct error *too_precise(const struct refusal *r)
{
	u64 asked = (r->attr->flags & ATTR_PRECISE_IP) >> ATTR_PRECISE_SHIFT;

	if (!asked || !takes_counter(r->p))
		return NULL;
	if (!r->attr->sample_period && !try_flags(r, r->attr->flags & ~ATTR_PRECISE_IP))
		return refusal_because("precise_ip", "remove precise_ip, or the modifier p",
				       "precise_ip is for samples, and the event only counts");
	for (u64 level = asked + 1; level--;) {
		u64 flags = (r->attr->flags & ~ATTR_PRECISE_IP) | level << ATTR_PRECISE_SHIFT;

		if (level < asked && !try_flags(r, flags))
			return lower_precision(asked, level, false);
		if (level && flags & EXCLUDED_MODES && !try_flags(r, flags & ~EXCLUDED_MODES))
			return lower_precision(asked, level, true);
	}
	return NULL;
}

/* "PMU/@event/", if the PMU that refused has that event in sysfs. The caller frees it. */
static char *find_companion(const struct refusal *r, const char *event)
{
	AUTO_FREE char *pmu = pmu_name(PMU_ROOT, r->attr->type);
	AUTO_FREE char *found = pmu ? pmu_find_event(PMU_ROOT, pmu, event) : NULL;

	return found ? mem_printf("%s/%s/", pmu, found) : NULL;
}

static struct error *topdown_needs_slots(const struct refusal *r)
{
	const struct attr *leader = &r->p->leader->attr;
	bool is_metric = (r->attr->config & INTEL_CODE_MASK & ~INTEL_METRIC_BITS) == INTEL_METRICS;
	bool is_led =
		leader->type == r->attr->type && (leader->config & INTEL_CODE_MASK) == INTEL_SLOTS;
	bool samples = r->attr->sample_period || (is_led && leader->sample_period);
	AUTO_FREE char *slots = is_metric ? find_companion(r, "slots") : NULL;

	if (!slots || (is_led && !samples))
		return NULL;

	AUTO_FREE char *fix = mem_printf("count the two as a group: perf2json stat -e '{%s,%s}'",
					 slots, r->p->event->name);

	return refusal_because(is_led	 ? "sample_period"
			       : samples ? "group sample_period"
					 : "group",
			       fix,
			       "a topdown event is a share of slots, so slots must lead its group, "
			       "and neither may sample");
}

/* From Sapphire Rapids on, Intel's driver gives ENODATA only for mem-loads without its leader. */
static struct error *loads_need_aux(const struct refusal *r)
{
	AUTO_FREE char *aux = find_companion(r, "mem-loads-aux");

	if (!aux)
		return NULL;

	AUTO_FREE char *fix =
		mem_printf("let that lead a group: -e '{%s,%s}'", aux, r->p->event->name);

	return refusal_because(
		"group sample_type", fix,
		"on this CPU, mem-loads gives a right PERF_SAMPLE_DATA_SRC only while "
		"mem-loads-aux counts beside it");
}

/* Whether the event opens in a group that has only the earlier member @other. */
static bool opens_beside(const struct refusal *r, const struct planned *other)
{
	struct perf_call first = *r->call, second = *r->call;

	first.attr = other->attr;
	plan_for_each_slot(slot, other)
		if (slot->pmu && slot->cpu == r->call->cpu)
			event_pmu_apply(other->event, slot->pmu, &first.attr);
	first.attr.flags |= ATTR_DISABLED;
	first.group_fd = -1;

	AUTO_CLOSE int fd = second.group_fd = perf_open(&first);

	return fd < 0 || !perf_try(&second);
}

static struct error *group_does_not_fit(const struct refusal *r)
{
	const struct planned *rival = NULL;
	struct perf_call alone = *r->call;
	size_t earlier = 0;

	alone.group_fd = -1;
	if (r->call->group_fd < 0 || !takes_counter(r->p) || refusal_retry(&alone))
		return NULL;
	for (const struct planned *p = r->p->leader; p && p != r->p; p = p->sibling) {
		earlier += takes_counter(p);
		if (!rival && takes_counter(p) && !opens_beside(r, p))
			rival = p;
	}
	if (rival)
		return refusal_because("group", "put the two in different groups",
				       "the event cannot be in one group with %s: they belong to "
				       "different PMUs, or need the same counter",
				       event_title(rival->event));
	if (!earlier)
		return NULL;
	return refusal_because(
		"group",
		"split the group before this event; groups then take turns, and "
		"`scaled` makes up for the time that each was off",
		"the group has too many members: all must count at once, and the PMU "
		"has no counter left after the first %zu",
		earlier);
}

static bool cycles_record_branches(const struct refusal *r)
{
	struct perf_call call = perf_dummy_call();

	call.attr.type = PERF_TYPE_HARDWARE;
	call.attr.config = 0;
	call.attr.sample_period = BIT(20);
	call.attr.sample_type = PERF_SAMPLE_BRANCH_STACK;
	call.attr.branch_sample_type = r->attr->branch_sample_type;
	return !perf_try(&call);
}

static struct error *branches_are_not_recorded(const struct refusal *r)
{
	const char *fields = "sample_type branch_sample_type";
	u64 kinds = r->attr->branch_sample_type;
	u64 any = (kinds & BRANCH_PRIVILEGE_LEVELS) | BRANCH_ANY;

	if (!refusal_samples(r, PERF_SAMPLE_BRANCH_STACK) ||
	    !refusal_cured(r, "sample_type", r->attr->sample_type & ~PERF_SAMPLE_BRANCH_STACK))
		return NULL;
	if (kinds != any && refusal_cured(r, "branch_sample_type", any))
		return refusal_because("branch_sample_type", "use ANY, and select with jq",
				       "this PMU records branches, but cannot choose them by "
				       "branch_sample_type 0x%llx",
				       kinds);
	if (cycles_record_branches(r))
		return refusal_because(
			fields, "remove PERF_SAMPLE_BRANCH_STACK, or sample cycles instead",
			"PERF_SAMPLE_BRANCH_STACK needs a PMU that records branches, and that of "
			"type %u does not for this event",
			r->attr->type);
	return refusal_because(fields,
			       "remove PERF_SAMPLE_BRANCH_STACK, or the term branch_type; for the "
			       "callers, use -g",
			       "PERF_SAMPLE_BRANCH_STACK needs a PMU that records branches, and on "
			       "this CPU and kernel not even cycles has one");
}

const struct rule counter_rules[] = {
	{ EOPNOTSUPP, guests_must_be_excluded },
	{ EOPNOTSUPP, too_precise },
	{ EOPNOTSUPP, branches_are_not_recorded },
	{ ENODATA, loads_need_aux },
	{ EINVAL, topdown_needs_slots },
	{ EINVAL, group_does_not_fit },
	{ EINVAL, too_precise },
	{ ENOENT, too_precise },
	{ 0 },
};
