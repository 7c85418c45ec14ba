/* perf-style event names, and the defaults that each kind of event brings. */
#pragma once

#include "lib/event/probe_name.h"
#include "lib/host/tracefs.h"

#define EVENT_MODIFIERS "ukhpPGHIDeSWb"
#define EVENT_DEFAULT_FREQUENCY 999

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

/* The error for a word that names no event, with code ENOENT. */
struct error *event_name_unknown(const char *name, const struct name_sources *sources);

/* Whether this machine has the tracepoint "SYSTEM:EVENT". */
bool event_name_is_tracepoint(const char *name, const struct name_sources *sources);

/* Whether @name is a pattern, so that the kernel may refuse some of its matches. */
bool event_name_is_glob(const char *name);

/* The defaults for an event's type and config; those for sampling every hit; and for counting. */
void event_name_set_defaults(struct event *event);
void event_name_sample_each(struct event *event, u64 sample_type);
void event_name_count_only(struct event *event);

/* Applies letters such as "upp" on top of those that the event has. @modifiers may be null. */
struct error *event_name_modify(struct event *event, const char *modifiers);
bool event_name_is_modifiers(const char *text);
bool event_name_has_modifier(const struct event *event, char letter);
