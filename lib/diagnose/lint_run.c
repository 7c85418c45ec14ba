/* Warnings that only the run itself can show to be needed. */
#include "lib/diagnose/lint_rule.h"

/* wakeup_events is worth a word once it has woken the reader this often, at this rate. */
#define WAKEUPS_MANY 2000
#define WAKEUPS_PER_SECOND 2000

const char lint_unprobed_task[] =
	"the probed task has made a thread or child, and the probe does not cover it, since a "
	"probe cannot be inherited unless it is defined in tracefs";
const char lint_unprobed_task_hint[] =
	"to cover every thread and child, name the probe as in uprobe:FILE:FUNCTION and add "
	"--inherit; or add --all and select on .sample.pid, or use a --cgroup";

void lint_rate(struct planned *p, u64 samples, u64 elapsed, struct warnings *warnings)
{
	const struct attr *attr = &p->attr;

	if (p->warned_of_rate || !attr->wakeup_events)
		return;

	/* A watermark is in bytes, and a sample has some tens of them. */
	u64 wakeups = samples / (attr->flags & ATTR_WATERMARK ? 1 + attr->wakeup_events / 64
							      : attr->wakeup_events);
	const char *field = attr->flags & ATTR_WATERMARK ? "wakeup_watermark" : "wakeup_events";

	if (wakeups < WAKEUPS_MANY || wakeups * NS_PER_SECOND / (elapsed + 1) < WAKEUPS_PER_SECOND)
		return;
	p->warned_of_rate = true;
	warnings_put(
		warnings,
		event_blame(
			p->event,
			LINT_WARNING(field, "remove it; records show within 100 ms anyway",
				     "%s %u wakes the reader so often that a sample can cost the "
				     "target 20 times as much",
				     field, attr->wakeup_events)));
}

void lint_silence(const struct plan *plan, bool exact, struct warnings *warnings)
{
	plan_for_each(p, plan) {
		const struct event *event = p->event;

		if (event->target->kind != TARGET_COMMAND || !attr_samples(&p->attr) ||
		    event->probe || event->stays_disabled || p->attr.flags & ATTR_INHERIT ||
		    event->inherits_by_default || lint_is_removed_at_start(p))
			continue;
		warnings_put(
			warnings,
			event_blame(event,
				    LINT_WARNING(
					    "inherit",
					    exact && !event->target->cpus.count
						    ? "add \"inherit\": true to the attr, and list "
						      "the CPUs with --cpu"
						    : "add \"inherit\": true to the attr",
					    "the command ended with no samples, and without "
					    "inherit its threads and children were not followed")));
		return;
	}
}
