#include "lib/script/lint.h"

#include "lib/diagnose/lint.h"

static bool starts_tasks(const struct step *step)
{
	return step->id == STEP_start || step->id == STEP_fork || step->id == STEP_thread ||
	       (step->actions &&
		(workload_find(step->actions, "forks") || workload_find(step->actions, "threads")));
}

/*
 * When a CPU switches between a parent and a child whose events are all inherited, the kernel saves
 * time by swapping their events. An event with PERF_SAMPLE_READ forbids the swap.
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

/* The effect of @step that depends on whether the parent or a child holds the event; or null. */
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

/* Points @warning at the step with the index @step, which is on the event @p. */
static void lint_locate(const struct session *s, struct error *warning, const struct planned *p,
			size_t step)
{
	step_blame(error_event(warning, p->event->name), &s->request->script, step);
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
	lint_locate(s, error_field(warning, "inherit"), p, step);
}

/* The index of the first step that starts tasks, or the number of steps. */
static size_t find_first_start(const struct script *script)
{
	size_t i = 0;

	while (i < script->count && !starts_tasks(&script->steps[i]))
		i++;
	return i;
}

/*
 * Whether the event counts down hits to its next sample, so that part of a period can be left over.
 * With PERF_SAMPLE_PERIOD, the kernel instead samples every hit of a software event, tracepoint or
 * breakpoint.
 */
static bool keeps_remainder(const struct planned *p)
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
		if (first_start < script->count && keeps_remainder(p) && may_swap(&s->plan, p)) {
			warn_of_swap(s, p, first_start, "which hits are sampled");
			return;
		}
	}
}

static bool counts_own_faults(const struct planned *p)
{
	return attr_counts_faults(&p->attr) && p->slot_count && !p->slots[0].subject;
}

/*
 * Warns of a read of page faults that includes the start or end of a task. The number of those
 * faults depends on timing, and on the C library.
 */
static void lint_faults(struct session *s, const struct script *script)
{
	plan_for_each(p, &s->plan) {
		bool is_on = !(p->attr.flags & ATTR_DISABLED), varies = false;

		for (size_t i = 0; counts_own_faults(p) && i < script->count; i++) {
			const struct step *step = &script->steps[i];

			varies |= is_on && step->id != STEP_start &&
				  (starts_tasks(step) || (step->id == STEP_work && !step->actions));
			if (step->event != (size_t)(p - s->plan.events))
				continue;
			if (step->id == STEP_enable || step->id == STEP_disable)
				is_on = step->id == STEP_enable;
			varies &= step->id != STEP_reset;
			if (!varies || step->id != STEP_read)
				continue;
			lint_locate(s,
				    error_hint(warnings_add(&s->warnings,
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

/*
 * Warns of a uprobe on perf2json-workload. A work step runs the copy of the workload's code that is
 * linked into perf2json, unless one of its actions is exec.
 */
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

struct switches {
	struct session *session;
	bool *is_on; /* whether each event is enabled, as far as the steps show */
	bool has_warned;
};

static bool *switch_of(const struct switches *s, const struct planned *p)
{
	return &s->is_on[p - s->session->plan.events];
}

static void warn_of_running(struct switches *s, const struct planned *p, size_t step,
			    const char *what, const char *fix)
{
	if (s->has_warned || !p->slot_count || p->slots[0].subject)
		return;
	s->has_warned = true;

	struct error *warning = warnings_add(
		&s->session->warnings, "%s, unless the runner happens to be preempted first", what);

	lint_locate(s->session, error_hint(warning, "for the same result in every run, %s", fix), p,
		    step);
}

/* Each software clock is a PMU of its own. */
static bool same_pmu(const struct attr *a, const struct attr *b)
{
	return a->type == b->type &&
	       (a->config == b->config || (!attr_is_clock(a) && !attr_is_clock(b)));
}

static void set_switch(struct switches *s, const struct planned *p, bool on, size_t step)
{
	if (on && !*switch_of(s, p) && *switch_of(s, p->leader) &&
	    !same_pmu(&p->attr, &p->leader->attr))
		warn_of_running(s, p, step,
				"this member's leader is on another PMU and starts before it, so a "
				"kernel as "
				"recent as 6.12 loses its hits",
				"enable the member first, and then its leader");
	*switch_of(s, p) = on;
}

static void follow_step(struct switches *s, const struct step *step, size_t index)
{
	const struct planned *p = &s->session->plan.events[step->event];
	bool on = step->id != STEP_disable;

	if (step->id == STEP_period && (s64)step->value.value > 0 && keeps_remainder(p) &&
	    *switch_of(s, p) && *switch_of(s, p->leader))
		warn_of_running(s, p, index,
				"the event is running, so the kernel samples its next hit and "
				"keeps the old "
				"period once more",
				"disable the event before this step, and enable it after");
	if (step->id != STEP_enable && step->id != STEP_disable && step->id != STEP_refresh)
		return;
	if (!step->group)
		set_switch(s, p, on, index);
	for (p = p->leader; step->group && p; p = p->sibling)
		set_switch(s, p, on, index);
}

/*
 * Some changes to a running task's events take full effect only when the task is next scheduled.
 * The runner does not sleep between steps, so the result depends on whether it happens to be
 * preempted.
 */
static void lint_running(struct session *session, const struct script *script)
{
	AUTO_FREE bool *is_on = mem_array(session->plan.event_count, sizeof(*is_on));
	struct switches s = { session, is_on };

	plan_for_each(p, &session->plan)
		*switch_of(&s, p) = !(p->attr.flags & ATTR_DISABLED);
	for (size_t i = 0; i < script->count; i++) {
		const struct step *step = &script->steps[i];

		if (step->id == STEP_prctl)
			memset(is_on, step->choice, session->plan.event_count);
		else if (step->event != NO_EVENT)
			follow_step(&s, step, i);
	}
}

void script_lint(struct session *s, const struct script *script)
{
	/* The runner's mappings never change, so --symbols needs no event to follow them. */
	bool is_own = !s->command.pid && s->plan.events[0].event->target->kind == TARGET_COMMAND;

	lint_plan(&s->plan,
		  &(struct lint_facts){ .symbols = s->options->symbols && !is_own,
					.program = s->command.path },
		  &s->warnings);
	lint_rings(s, script);
	lint_swaps(s, script);
	lint_running(s, script);
	lint_faults(s, script);
	if (is_own)
		lint_probes(s, script);
}
