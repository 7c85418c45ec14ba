#include "lib/live/counts.h"

#include "lib/base/file.h"
#include "lib/host/procfs.h"
#include "lib/live/total.h"

static bool read_or_warn(const struct session *s, struct planned *p, struct warnings *warnings)
{
	enum total_outcome outcome = total_read(p, &s->fds);
	struct error *warning;

	if (outcome == TOTAL_READ || outcome == TOTAL_NOT_OPEN || p->warned_of_count)
		return outcome == TOTAL_READ;
	p->warned_of_count = true;
	if (outcome == TOTAL_EVICTED)
		warning = error_hint(
			error_field(warnings_add(warnings,
						 "it is pinned, and could not stay on the "
						 "PMU, so the kernel stopped it and gives "
						 "no count"),
				    "pinned"),
			"pin fewer events, or drop \"pinned\" to let them take turns");
	else
		warning = error_hint(warnings_add(warnings,
						  "the kernel gives no count (ECHILD) while some "
						  "thread's copy of the group lacks a member"),
				     "drop GROUP from read_format");
	event_blame(p->event, warning);
	return false;
}

static void add_read(struct synthetic *reads, const struct planned *p, const struct total *total,
		     enum per_mode per)
{
	const struct slot *slot = total->slot;
	const char **cgroups = p->leader->event->target->cgroup_names;

	synthetic_read(reads,
		       &(struct synthetic_count){
			       .count = total->count,
			       .time_enabled = total->time_enabled,
			       .time_running = total->time_running,
			       .delta = total->delta,
			       .cpu = per == PER_CPU ? slot->cpu : -1,
			       .thread = per == PER_THREAD ? slot->subject : -1,
			       .cgroup = per == PER_CGROUP ? cgroups[slot->subject_index] : NULL,
		       });
}

void counts_gather(const struct session *s, const struct catalog *catalog, u64 time,
		   struct pass *pass)
{
	plan_for_each(p, &s->plan) {
		struct synthetic reads = { .time = time };
		AUTO_FREE struct total *totals = NULL;

		if (!attr_counts(&p->attr) || !read_or_warn(s, p, &pass->warnings))
			continue;

		size_t count = total_split(p, &s->fds, s->options->per, &totals);

		for (size_t i = 0; i < count; i++)
			add_read(&reads, p, &totals[i], s->options->per);
		total_mark_printed(p, &s->fds);
		pass_add(pass, batch_of_synthetic(catalog->sources[p - s->plan.events], &reads));
	}
}

/* Events that the kernel implements in software need no counter, so they never wait for one. */
static bool needs_counter(const struct planned *p)
{
	for (p = p->leader; p; p = p->sibling)
		if (p->attr.type != PERF_TYPE_SOFTWARE && p->attr.type != PERF_TYPE_TRACEPOINT &&
		    p->attr.type != PERF_TYPE_BREAKPOINT && !p->event->probe)
			return true;
	return false;
}

/* Whether a task can be on a CPU where the event is not open, or whose PMU does not have it. */
static bool misses_cpus(const struct session *s, const struct planned *p)
{
	const struct target *target = p->event->target;
	size_t cpus = 0;

	plan_for_each_slot(slot, p) {
		size_t of_pmu = slot->pmu ? slot->pmu->cpus.count : 0;

		if (!slot->subject_index)
			cpus += slot->cpu >= 0 ? 1 : of_pmu ? of_pmu : s->online.count;
	}
	return target_is_task(target) && cpus < s->online.count;
}

/* The likely reason why @p had to wait for a counter, and what to do about it. */
static char *find_rival(const struct session *s, const struct planned *p, bool ran, char **fix)
{
	AUTO_FREE char *watchdog = file_read_line(PROCFS "/sys/kernel/nmi_watchdog");
	char *cause = NULL;

	plan_for_each(other, &s->plan) {
		u64 claims = other->attr.flags & (ATTR_PINNED | ATTR_EXCLUSIVE);

		if (cause || !claims || other->leader == p->leader || !needs_counter(other))
			continue;
		cause = mem_printf("%s is %s, and keeps it off the PMU", event_title(other->event),
				   claims & ATTR_PINNED ? "pinned" : "exclusive");
		*fix = mem_strdup(
			"drop \"pinned\" and \"exclusive\", or count fewer events at once");
	}
	if (!cause && p->leader->group_size > 1 && !ran) {
		cause = mem_printf("its group of %zu needs more counters at once than are free",
				   p->leader->group_size);
		*fix = mem_strdup("split the group");
	} else if (!cause) {
		cause = mem_strdup("there are too many events for the PMU's counters, here or in "
				   "another program");
		*fix = mem_strdup("count fewer events at once; \"scaled\" estimates the whole");
	}
	if (watchdog && *watchdog == '1') {
		mem_append(&cause, ", and the NMI watchdog holds a counter");
		mem_append(fix, "\nsysctl kernel.nmi_watchdog=0 frees one");
	}
	return cause;
}

/* A task's fds are stopped one after another, which leaves its times a little apart. */
static bool fell_short(const struct planned *p, const struct total *total)
{
	const struct target *target = p->event->target;
	bool several = target_is_task(target) && p->slot_count > target->subjects.count;
	u64 slack = several && total->time_running ? total->time_enabled / 200 : 0;

	return total->time_running + slack < total->time_enabled;
}

static void warn_of_share(const struct session *s, const struct planned *p,
			  const struct total *total, struct warnings *warnings)
{
	double share = 100.0 * (double)total->time_running / (double)total->time_enabled;
	AUTO_FREE char *cause = NULL, *fix = NULL;
	struct error *warning;

	if (misses_cpus(s, p)) {
		cause = mem_strdup("its task was also on CPUs where it is not open");
		fix = mem_strdup("if that is meant, read \"value\", not \"scaled\"; else keep the "
				 "task on its CPUs with taskset");
	} else if (needs_counter(p)) {
		cause = find_rival(s, p, total->time_running, &fix);
	} else {
		return;
	}
	if (total->time_running)
		warning =
			warnings_add(warnings, "it ran for only %.1f%% of its time, probably as %s",
				     share < 99.9 ? share : 99.9, cause);
	else
		warning = warnings_add(warnings, "it never ran (0%% of its time), probably as %s",
				       cause);
	error_hint(event_blame(p->event, warning), "%s", fix);
}

void counts_lint_per(const struct plan *plan, enum per_mode per, struct warnings *warnings)
{
	const struct planned *inherited = NULL;
	bool any_counts = false;

	plan_for_each(p, plan) {
		any_counts |= attr_counts(&p->attr);
		if (attr_counts(&p->attr) && p->attr.flags & ATTR_INHERIT &&
		    p->event->target->kind == TARGET_COMMAND)
			inherited = p;
	}
	if (per != PER_EVENT && !any_counts)
		error_hint(warnings_add(warnings, "--per splits counts, and no event counts"),
			   "use perf2json stat, or add samples up with --by");
	if (per == PER_THREAD && inherited)
		error_hint(warnings_add(warnings,
					"the kernel adds the counts of a command's threads "
					"and children to its first thread's"),
			   "attach with --pid once the threads are running");
}

void counts_settle(const struct session *s, struct planned *p, struct source *source,
		   struct warnings *warnings)
{
	source->counted = read_or_warn(s, p, warnings);
	if (!source->counted)
		return;

	struct total total = total_sum(p, &s->fds);

	source->count = total.count.value;
	source->timed = plan_reads_times(p);
	source->time_enabled = total.time_enabled;
	source->time_running = total.time_running;
	if (source->timed && !attr_is_dummy(&p->attr) && fell_short(p, &total))
		warn_of_share(s, p, &total, warnings);
}
