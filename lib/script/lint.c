#include "lib/script/lint.h"

#include "lib/diagnose/lint.h"

static bool starts_tasks(const struct step *step)
{
	return step->id == STEP_start ||
	       (step->actions &&
		(workload_find(step->actions, "forks") || workload_find(step->actions, "threads")));
}

/*
 * When a CPU switches between a parent and a child whose events are all inherited copies, the
 * kernel saves time by swapping their events. Sampling the counts forbids that.
 */
static bool may_swap(const struct plan *plan, const struct planned *p)
{
	plan_for_each(other, plan)
		if (target_equal(other->event->target, p->event->target) &&
		    (!(other->attr.flags & ATTR_INHERIT) ||
		     other->attr.sample_type & PERF_SAMPLE_READ))
			return false;
	return target_is_task(p->event->target);
}

/* What depends on whether the parent or a child has the event that was opened. */
static const char *what_varies(const struct step *step, const struct planned *p)
{
	if (step->id == STEP_reset)
		return "whether this reset clears what ended children counted";
	if (step->id == STEP_period)
		return "which task gets this period";
	if (step->id == STEP_open && (p->leader != p || step->other != NO_EVENT))
		return "whether this member can join its group";
	return NULL;
}

void lint_locate(struct error *warning, const struct planned *p, size_t step)
{
	error_in_key(error_in_index(error_event(warning, p->event->name), step), "steps");
}

static void warn_of_swap(struct session *s, const struct planned *p, size_t step, const char *what)
{
	struct error *warning =
		warnings_add(&s->warnings,
			     "the kernel swaps inherited events between parent and child at "
			     "random, so %s differs from run to run",
			     what);

	error_hint(warning, "add one more event without inherit, such as \"dummy\", which stops "
			    "the swapping");
	lint_locate(error_field(warning, "inherit"), p, step);
}

/* The index of the first step that starts tasks, or the number of steps. */
static size_t find_first_start(const struct script *script)
{
	size_t i = 0;

	while (i < script->count && !starts_tasks(&script->steps[i]))
		i++;
	return i;
}

/* With SAMPLE_PERIOD, the kernel samples every hit of these events. */
bool lint_keeps_remainder(const struct planned *p)
{
	const struct attr *attr = &p->attr;
	bool counts_hits = attr->type == PERF_TYPE_TRACEPOINT ||
			   attr->type == PERF_TYPE_BREAKPOINT ||
			   (attr->type == PERF_TYPE_SOFTWARE && !attr_is_clock(attr));

	return counts_hits && attr->sample_period > 1 && !(attr->flags & ATTR_FREQ) &&
	       !(attr->sample_type & PERF_SAMPLE_PERIOD);
}

static void lint_swaps(struct session *s, const struct script *script)
{
	AUTO_FREE bool *judged = mem_array(s->plan.event_count, sizeof(*judged));
	size_t first_start = find_first_start(script);

	for (size_t i = 0; i < script->count; i++) {
		const struct step *step = &script->steps[i];

		if (step->event == NO_EVENT || judged[step->event])
			continue;

		const struct planned *p = &s->plan.events[step->event];
		const char *what = what_varies(step, p);

		if (!what || (i < first_start && p->event->target->kind != TARGET_TASKS))
			continue;
		judged[step->event] = true;
		if (may_swap(&s->plan, p)) {
			warn_of_swap(s, p, i, what);
			return;
		}
	}
	plan_for_each(p, &s->plan) {
		if (first_start < script->count && lint_keeps_remainder(p) &&
		    may_swap(&s->plan, p)) {
			warn_of_swap(s, p, first_start, "which hits are sampled");
			return;
		}
	}
}

static bool counts_own_faults(const struct planned *p)
{
	return attr_counts_faults(&p->attr) && p->slot_count && !p->slots[0].subject;
}

/* How many pages it takes to start or end a task depends on timing, and on the C library. */
static void lint_faults(struct session *s, const struct script *script)
{
	plan_for_each(p, &s->plan) {
		bool is_on = !(p->attr.flags & ATTR_DISABLED), varies = false;

		for (size_t i = 0; counts_own_faults(p) && i < script->count; i++) {
			const struct step *step = &script->steps[i];

			varies |= is_on && step->id == STEP_work &&
				  (!step->actions || starts_tasks(step));
			if (step->event != (size_t)(p - s->plan.events))
				continue;
			if (step->id == STEP_enable || step->id == STEP_disable)
				is_on = step->id == STEP_enable;
			varies &= step->id != STEP_reset;
			if (!varies || step->id != STEP_read)
				continue;
			lint_locate(error_hint(warnings_add(&s->warnings,
							    "starting and ending tasks takes a few "
							    "page faults, "
							    "whose number differs from run to run"),
					       "expect a range, or let the tasks wait at hold and "
					       "reset the event"),
				    p, i);
			return;
		}
	}
}

/* The runner takes the workload's steps with its own copy of that code. */
static void lint_probes(struct session *s, const struct script *script)
{
	for (size_t i = 0; i < script->count; i++)
		if (script->steps[i].actions && workload_find(script->steps[i].actions, "exec"))
			return;
	plan_for_each(p, &s->plan) {
		if (p->event->probe != PROBE_USER || !p->event->probe_text ||
		    strcmp(basename(p->event->probe_text), "perf2json-workload"))
			continue;
		error_hint(
			event_blame(p->event,
				    warnings_add(&s->warnings,
						 "work runs in perf2json's own program, "
						 "so a probe on perf2json-workload never fires")),
			"name perf2json as the file, or make the workload the command");
	}
}

static void lint_rings(struct session *s, const struct script *script)
{
	plan_for_each(p, &s->plan) {
		const struct script_event *notes = &script->events[p - s->plan.events];

		if (!notes->is_for_signals || notes->mapped_by_step || notes->opened_by_step ||
		    !(p->attr.flags & ATTR_INHERIT) || !p->attr.sample_type || !p->slot_count ||
		    p->slots[0].cpu >= 0)
			continue;

		struct error *warning = warnings_add(
			&s->warnings, "the kernel will not map an event that has inherit and cpu "
				      "-1, so this one gives signals and counts, but no samples");

		error_hint(warning, "give the event CPUs with \"cpu\", or leave inherit out");
		error_field(error_event(warning, p->event->name), "inherit");
	}
}

void script_lint(struct session *s, const struct script *script)
{
	/* The runner's mappings never change, so nothing need follow them. */
	bool is_own = !s->command.pid && s->plan.events[0].event->target->kind == TARGET_COMMAND;

	lint_plan(&s->plan,
		  &(struct lint_facts){ .saved_tracefs = s->options->tracefs,
					.symbols = s->options->symbols && !is_own,
					.program = s->command.path },
		  &s->warnings);
	lint_rings(s, script);
	lint_swaps(s, script);
	lint_running(s, script);
	lint_faults(s, script);
	if (is_own)
		lint_probes(s, script);
}
