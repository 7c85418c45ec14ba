#include "lib/diagnose/lint.h"

#include <sys/stat.h>
#include <sys/xattr.h>

#include "lib/diagnose/diagnose.h"
#include "lib/diagnose/lint_rule.h"
#include "lib/host/procfs.h"

static bool gains_privilege(const char *program)
{
	struct stat file;

	if (stat(program, &file))
		return false;
	return (file.st_mode & S_ISUID && file.st_uid != geteuid()) ||
	       (file.st_mode & S_ISGID && file.st_gid != getegid()) ||
	       (geteuid() && getxattr(program, "security.capability", NULL, 0) > 0);
}

static void lint_program(const struct plan *plan, const char *program, struct warnings *warnings)
{
	bool watched = false;

	plan_for_each(p, plan)
		watched |= p->event->target->kind == TARGET_COMMAND;
	if (watched && program && gains_privilege(program))
		error_hint(
			warnings_add(warnings,
				     "%s gains privileges at its exec, and the kernel then takes "
				     "every event off it",
				     program),
			"run perf2json itself as the user that the program becomes");
}

/* Warns if --pid has existing children, such as a server's workers, which inherit no event. */
static void lint_children(const struct plan *plan, struct warnings *warnings)
{
	const struct target *last = NULL;

	plan_for_each(p, plan) {
		const struct target *target = p->event->target;
		AUTO_NUMBERS struct numbers pids = { 0 };

		if (target == last || target->kind != TARGET_TASKS || target->children ||
		    p->event->role != ROLE_REQUESTED)
			continue;
		last = target;
		target_list_descendants(target, &pids);

		size_t count = 0;
		int example = 0;

		for (size_t i = 0; i < pids.count; i++) {
			if (!numbers_contain(&target->pids, pids.items[i]) &&
			    procfs_alive(PROCFS, pids.items[i]) && !count++)
				example = pids.items[i];
		}
		if (!count)
			continue;
		error_hint(error_field(warnings_add(warnings,
						    "--pid leaves out the descendants that are "
						    "there already: %zu, such as pid %d",
						    count, example),
				       "pid"),
			   "add --children to watch them too");
		return;
	}
}

/* A rule, and the last glob that it warned about: one warning serves all of a glob's matches. */
struct active_rule {
	lint_rule *check;
	size_t warned_glob;
};

static size_t collect_rules(struct active_rule **rules)
{
	lint_rule *const *const tables[] = {
		lint_attr_rules,
		lint_event_rules,
		lint_tracepoint_rules,
		lint_breakpoint_rules,
	};
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		for (lint_rule *const *rule = tables[i]; *rule; rule++)
			MEM_PUSH(*rules, count)->check = *rule;
	return count;
}

static void apply(struct active_rule *rule, const struct lint_subject *s, struct warnings *warnings)
{
	bool said = s->event->glob && rule->warned_glob == s->event->glob;
	struct error *warning = said ? NULL : rule->check(s);

	if (!warning)
		return;
	warnings_put(warnings, diagnose_blame(s->event, warning));
	rule->warned_glob = s->event->glob;
}

void lint_plan(const struct plan *plan, const struct lint_facts *facts, struct warnings *warnings)
{
	AUTO_TRACEFS struct tracefs *live = tracefs_new(NULL);
	AUTO_FREE struct active_rule *rules = NULL;
	size_t count = collect_rules(&rules);

	lint_program(plan, facts->program, warnings);
	lint_children(plan, warnings);
	plan_for_each(p, plan) {
		struct lint_subject subject = {
			plan, p, p->event, &p->event->attr, facts, limits_of_host(), live
		};

		if (p->event->role != ROLE_REQUESTED || p->skipped)
			continue;
		for (size_t i = 0; i < count; i++)
			apply(&rules[i], &subject, warnings);
	}
}

/* Warn of wakeup_events once it has caused this many wakeups, at this rate or more. */
#define WAKEUPS_MANY 2000
#define WAKEUPS_PER_SECOND 2000

const char lint_unprobed_task[] =
	"the probed task has made a thread or child, and the probe does not cover it, since a "
	"probe cannot be inherited unless it is defined in tracefs";
const char lint_unprobed_task_hint[] =
	"to cover every thread and child, name the probe as in uprobe:FILE:FUNCTION, without "
	"--no-inherit; or add --all and select on .sample.pid, or use a --cgroup";

void lint_rate(struct planned *p, u64 samples, u64 elapsed, struct warnings *warnings)
{
	const struct attr *attr = &p->attr;

	if (p->warned_of_rate || !attr->wakeup_events)
		return;

	/* A watermark counts bytes, so estimate a sample at 64 bytes. */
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
		    event->probe || event->has_aux || event->stays_disabled ||
		    p->attr.flags & ATTR_AUX_OUTPUT || p->attr.flags & ATTR_INHERIT ||
		    event->inherits_by_default || event->target->inheritance == INHERIT_NO ||
		    lint_is_removed_at_start(p))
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
