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

static void lint_swaps(struct session *s, const struct script *script)
{
	AUTO_FREE bool *judged = mem_array(s->plan.event_count, sizeof(*judged));
	bool has_children = false;

	for (size_t i = 0; i < script->count; i++) {
		const struct step *step = &script->steps[i];

		has_children |= starts_tasks(step);
		if (step->event == NO_EVENT || judged[step->event])
			continue;

		const struct planned *p = &s->plan.events[step->event];
		const char *what = what_varies(step, p);

		if (!what || !(has_children || p->event->target->kind == TARGET_TASKS))
			continue;
		judged[step->event] = true;
		if (!may_swap(&s->plan, p))
			continue;

		struct error *warning = warnings_add(
			&s->warnings,
			"the kernel swaps inherited events between parent and child at random, so "
			"%s differs from run to run",
			what);

		error_hint(warning, "add one more event without inherit, such as \"dummy\", which "
				    "stops the swapping");
		error_field(error_event(warning, p->event->name), "inherit");
		error_in_key(error_in_index(warning, i), "steps");
		return;
	}
}

void script_lint(struct session *s, const struct script *script)
{
	lint_plan(&s->plan,
		  &(struct lint_facts){ .saved_tracefs = s->options->tracefs,
					.symbols = s->options->symbols,
					.program = s->command.path },
		  &s->warnings);
	lint_swaps(s, script);
}
