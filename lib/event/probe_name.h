/* The event names that have a prefix: breakpoints, uprobes, USDT probes and kprobes. */
#pragma once

#include <jansson.h>

#include "lib/event/event.h"

struct name_sources;

/* The parts of a request that change what a probe's name means. Every member may be zero. */
struct probe_options {
	const struct target *target;
	const char *program; /* that the command runs */
	const json_t *args;  /* the event's "args" */
	bool exact, is_recording;
	bool describe; /* for `describe`: nothing is opened, and the arguments default to $params */
	struct warnings *warnings;
};

/* Whether @name starts with a prefix such as "uprobe:" or "mem:". */
bool event_name_is_probe(const char *name);

/* Adds an event for each site that @name matches. event_name_is_probe(@name) must be true. */
struct error *event_name_resolve_probe(const char *name, const struct name_sources *sources,
				       struct events *events);
