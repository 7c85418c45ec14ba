/*
 * Some changes to a running task's events take full effect only when the task is next scheduled.
 * The runner never sleeps, so for it that depends on whether it happens to be preempted.
 */
#include "lib/script/lint.h"

struct switches {
	struct session *session;
	bool *is_on; /* each event's own switch, as far as the steps show it */
	bool has_warned;
};

static bool *switch_of(const struct switches *s, const struct planned *p)
{
	return &s->is_on[p - s->session->plan.events];
}

static void warn(struct switches *s, const struct planned *p, size_t step, const char *what,
		 const char *fix)
{
	if (s->has_warned || !p->slot_count || p->slots[0].subject)
		return;
	s->has_warned = true;

	struct error *warning = warnings_add(
		&s->session->warnings, "%s, unless the runner happens to be preempted first", what);

	lint_locate(error_hint(warning, "for the same result in every run, %s", fix), p, step);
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
		warn(s, p, step,
		     "this member's leader is on another PMU and starts before it, so a kernel as "
		     "recent as 6.12 loses its hits",
		     "enable the member first, and then its leader");
	*switch_of(s, p) = on;
}

static void follow_step(struct switches *s, const struct step *step, size_t index)
{
	const struct planned *p = &s->session->plan.events[step->event];
	bool on = step->id != STEP_disable;

	if (step->id == STEP_period && (s64)step->value.value > 0 && lint_keeps_remainder(p) &&
	    *switch_of(s, p) && *switch_of(s, p->leader))
		warn(s, p, index,
		     "the event is running, so the kernel samples its next hit and keeps the old "
		     "period once more",
		     "disable the event before this step, and enable it after");
	if (step->id != STEP_enable && step->id != STEP_disable && step->id != STEP_refresh)
		return;
	if (!step->group)
		set_switch(s, p, on, index);
	for (p = p->leader; step->group && p; p = p->sibling)
		set_switch(s, p, on, index);
}

void lint_running(struct session *session, const struct script *script)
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
