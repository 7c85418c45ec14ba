/* The rules behind lint_plan(). A rule looks at one event, and returns a warning or null. */
#pragma once

#include <fnmatch.h>

#include "lib/diagnose/lint.h"
#include "lib/host/limits.h"
#include "lib/host/tracefs.h"

struct lint_subject {
	const struct plan *plan;
	const struct planned *p;
	const struct event *event;
	const struct attr *attr; /* as requested; p->attr has the additions */
	const struct lint_facts *facts;
	const struct limits *limits;
	struct tracefs *live; /* the running kernel's, whatever --tracefs says */
};

typedef struct error *lint_rule(const struct lint_subject *s);

/* Null ends each table. */
extern lint_rule *const lint_attr_rules[];
extern lint_rule *const lint_event_rules[];
extern lint_rule *const lint_tracepoint_rules[];
extern lint_rule *const lint_breakpoint_rules[];

#define LINT_WARNING(field, hint, ...) \
	error_hint(error_field(error_new(ERROR_NONE, __VA_ARGS__), field), "%s", hint)

static inline bool lint_is_tracepoint(const struct lint_subject *s, const char *glob)
{
	return s->event->tracepoint && !fnmatch(glob, s->event->tracepoint, 0);
}

/* Whether remove_on_exec removes the event at the exec that starts the command. */
static inline bool lint_is_removed_at_start(const struct planned *p)
{
	return p->attr.flags & ATTR_REMOVE_ON_EXEC && p->event->target->kind == TARGET_COMMAND &&
	       !p->after_exec;
}
