/* What the names of uprobes and kprobes share: their parts, and the event that one place gets. */
#pragma once

#include "lib/event/event_name.h"
#include "lib/probe/scope.h"

/* A kind of name, such as "uprobe". ->resolve gets the text after the prefix's colon. */
struct prefix {
	const char *name, *usage;
	struct error *(*resolve)(const struct prefix *prefix, char *rest,
				 const struct name_sources *sources, struct events *events);
	bool on_return, is_usdt;
};

/* A probe's name, cut into its parts. ->words is the list of its arguments. */
struct probe_name {
	const struct prefix *prefix;
	const char *pmu_root;
	const struct probe_options *options;
	const char *file, *place, *words;
	bool is_go_call; /* the site that is being added starts a Go function */
};

/* The error for a name that does not have the form that its @prefix takes. */
struct error *probe_parts_malformed(const struct prefix *prefix, const char *cause);

/* Gives @event the attr and the arguments of a probe at @scope. */
struct error *probe_parts_fill_event(const struct probe_name *n, struct probe_scope *scope,
				     struct event *event);
