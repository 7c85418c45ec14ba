/* A run's named probes: defining them in tracefs, and the extra events that they need. */
#pragma once

#include "lib/live/probe_table.h"
#include "lib/plan/copies.h"
#include "lib/plan/plan.h"
#include "lib/stream/ledger.h"

/* A zeroed probe_set is empty. */
struct probe_set {
	struct probe_table table;
	struct defined_probe **items;
	size_t count;
	struct strings places;	       /* by index in the plan; "" for an event that is no probe */
	struct numbers guards;	       /* fds that keep inherited uprobes from losing hits */
	struct call_counter *counters; /* see probe_misses.c */
	size_t counter_count;
};

/*
 * Defines in tracefs each event of @copies that needs a definition, and points the event at it.
 * Where tracefs cannot be written, a probe without arguments is opened through the kprobe or uprobe
 * PMU instead. Call it again after a fallback.
 */
struct error *probe_set_define(struct probe_set *set, struct copies *copies,
			       struct warnings *warnings);

/* Call this with each new plan, before its events are opened. */
struct error *probe_set_prepare(struct probe_set *set, const struct plan *plan);

/* Call this once the plan is final, and before any of it is enabled. */
void probe_set_watch(struct probe_set *set, const struct plan *plan, struct warnings *warnings);

/* Gives the @source of @p the attr that the kernel was really given, and the probed function. */
void probe_set_describe(const struct probe_set *set, const struct plan *plan,
			const struct planned *p, struct source *source);

/* Call this last, when every event is closed and every ring unmapped. */
void probe_set_free(struct probe_set *set);

/* The kernel's own format for the defined probe @event. */
const struct trace_format *probe_set_format(const struct event *event);
