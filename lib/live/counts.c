#include "lib/live/counts.h"

#include "lib/live/shortfall.h"
#include "lib/live/total.h"

static bool read_or_warn(const struct session *s, struct planned *p, struct warnings *warnings)
{
	enum total_outcome outcome = total_read(p, &s->fds);

	if (outcome == TOTAL_READ || outcome == TOTAL_NOT_OPEN || p->warned_of_count)
		return outcome == TOTAL_READ;
	p->warned_of_count = true;
	if (outcome == TOTAL_EVICTED)
		shortfall_warn_of_eviction(s, p, warnings);
	else
		error_hint(event_blame(p->event,
				       warnings_add(warnings,
						    "the kernel gives no count (ECHILD) while some "
						    "thread's copy of the group lacks a member")),
			   "drop GROUP from read_format");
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

	source->count = total.count.value - min_u64(source->marks, total.count.value);
	source->timed = plan_reads_times(p);
	source->time_enabled = total.time_enabled;
	source->time_running = total.time_running;
	if (source->timed && !attr_is_dummy(&p->attr))
		shortfall_check(s, p, &total, warnings);
}
