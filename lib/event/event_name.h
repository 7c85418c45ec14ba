/* Resolves perf-style event names: generic, sysfs and vendor events, tracepoints and probes. */
#pragma once

#include "lib/event/probe_name.h"
#include "lib/host/tracefs.h"

/* Where names are looked up. */
struct name_sources {
	struct tracefs *tracefs;
	const char *pmu_root;
	struct probe_options probes;
};

/*
 * Adds the events that @name stands for: one, or a glob's matches, or each site
 * of a USDT probe. An error's code is ENOENT if this machine lacks the event.
 */
struct error *event_name_resolve(const char *name, const struct name_sources *sources,
				 struct events *events);

/* Whether this machine has the tracepoint "SYSTEM:EVENT". */
bool event_name_is_tracepoint(const char *name, const struct name_sources *sources);

/* Whether @name is a pattern, so that the kernel may refuse some of its matches. */
bool event_name_is_glob(const char *name);
