#include "lib/live/shortfall.h"

#include "lib/host/limits.h"

/* A task's fds are stopped one after another, which leaves their times a little apart. */
#define FD_SLACK(time) ((time) / 200)

/* Whether a task can be on a CPU where the event is not open, or whose PMU does not have it. */
static bool misses_cpus(const struct session *s, const struct planned *p)
{
	size_t cpus = 0;

	plan_for_each_slot(slot, p) {
		size_t of_pmu = slot->pmu ? slot->pmu->cpus.count : 0;

		if (!slot->subject_index)
			cpus += slot->cpu >= 0 ? 1 : of_pmu ? of_pmu : s->online.count;
	}
	return target_is_task(p->event->target) && cpus < s->online.count;
}

/* Another event of this run that is pinned or exclusive, and so gets the PMU before @p; or null. */
static const struct planned *find_rival(const struct plan *plan, const struct planned *p)
{
	plan_for_each(other, plan)
		if (other->attr.flags & (ATTR_PINNED | ATTR_EXCLUSIVE) && !other->skipped &&
		    other->leader != p->leader && plan_needs_counter(other))
			return other;
	return NULL;
}

static bool has_nmi_watchdog(void)
{
	AUTO_FREE char *setting = limits_sysctl("kernel.nmi_watchdog");

	return setting && *setting == '1';
}

/* Warns that @what happened to @p for lack of a counter, and says who probably had it. */
static void blame_counters(const struct session *s, const struct planned *p, const char *what,
			   bool never_ran, struct warnings *warnings)
{
	const struct planned *rival = find_rival(&s->plan, p);
	bool watchdog = has_nmi_watchdog();
	AUTO_FREE char *cause = NULL;
	const char *fix;

	if (rival) {
		cause = mem_printf("%s is %s, and keeps it off the PMU", event_title(rival->event),
				   rival->attr.flags & ATTR_PINNED ? "pinned" : "exclusive");
		fix = "drop \"pinned\" and \"exclusive\", or count fewer events at once";
	} else if (p->leader->attr.flags & ATTR_EXCLUSIVE) {
		cause = mem_strdup("it is exclusive, and other events are on the PMU");
		fix = "drop \"exclusive\"";
	} else if (p->leader->attr.flags & ATTR_PINNED) {
		cause = mem_strdup("another program's pinned events took the counters");
		fix = "end that program, or drop \"pinned\", so that it waits for a counter";
	} else if (p->leader->group_size > 1 && never_ran) {
		cause = mem_printf("its group of %zu needs more counters at once than are free",
				   p->leader->group_size);
		fix = "split the group";
	} else {
		cause = mem_strdup("there are too many events for the PMU's counters, here or in "
				   "another program");
		fix = attr_counts(&p->attr)
			      ? "count fewer events at once; \"scaled\" estimates the whole"
			      : "open fewer events at once, or add \"pinned\": true to its attr";
	}

	struct error *warning =
		warnings_add(warnings, "%s, probably as %s%s", what, cause,
			     watchdog ? ", and the NMI watchdog holds a counter" : "");

	error_hint(event_blame(p->event, warning), "%s%s", fix,
		   watchdog ? "\nsysctl kernel.nmi_watchdog=0 frees one" : "");
}

void shortfall_warn_of_eviction(const struct session *s, const struct planned *p,
				struct warnings *warnings)
{
	blame_counters(s, p,
		       "it is pinned and could not stay on the PMU, so the kernel stopped it and "
		       "gives no count or times",
		       false, warnings);
	error_field(warnings->last, "pinned");
}

static char *describe_share(u64 running, u64 whole)
{
	if (!running)
		return mem_strdup("it never ran (0% of its time)");

	double share = 100.0 * (double)running / (double)whole;

	return mem_printf("it ran for only %.1f%% of its time", share < 99.9 ? share : 99.9);
}

void shortfall_check(const struct session *s, const struct planned *p, const struct total *total,
		     struct warnings *warnings)
{
	const struct target *target = p->event->target;
	bool several = target_is_task(target) && p->slot_count > target->subjects.count;
	u64 running = total->time_running, enabled = total->time_enabled;
	bool evicted = total->is_evicted;

	if (!evicted && running + (several && running ? FD_SLACK(enabled) : 0) >= enabled)
		return;

	/* A full AUX area disables only one CPU's event, and the truncation has its own warning. */
	if (!evicted && running && p->event->has_aux && p->leader->group_size == 1)
		return;

	/* The user chose the CPUs, and samples are not scaled as a count is. */
	if (!evicted && running && target->cpus.count && !attr_counts(&p->attr) &&
	    misses_cpus(s, p))
		return;

	AUTO_FREE char *share = describe_share(running, enabled);

	if (evicted)
		mem_append(&share, ": it is pinned and could not stay on the PMU");
	if (!evicted && misses_cpus(s, p))
		error_hint(
			event_blame(p->event,
				    warnings_add(warnings,
						 "%s, probably as its task was also on CPUs "
						 "where it is not open",
						 share)),
			"if that is meant, read \"value\", not \"scaled\"; else keep the task on "
			"its CPUs with taskset");
	else if (plan_needs_counter(p))
		blame_counters(s, p, share, !running, warnings);
	if (evicted)
		error_field(warnings->last, "pinned");
}
