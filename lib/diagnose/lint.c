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

/* A rule, and the last glob that it warned about: one warning serves all of a glob's matches. */
struct active_rule {
	lint_rule *check;
	size_t warned_glob;
};

static size_t collect_rules(struct active_rule **rules)
{
	lint_rule *const *const tables[] = { lint_attr_rules,	    lint_event_rules,
					     lint_tracepoint_rules, lint_breakpoint_rules,
					     lint_filter_rules,	    lint_symbols_rules,
					     lint_compat_rules };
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
