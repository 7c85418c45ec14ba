/* What a run does for its named probes, beyond opening them as it does any event. */
#pragma once

#include "lib/live/probe_table.h"
#include "lib/pipeline/ledger.h"
#include "lib/plan/copies.h"
#include "lib/plan/plan.h"

/* Zeroed, it is empty. */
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
 * Defines each of @copies that wants it, and points the copy at its definition. Where tracefs
 * cannot be written, one without arguments is left to the PMU. Call it again after a fallback.
 */
struct error *probe_set_define(struct probe_set *set, struct copies *copies,
			       struct warnings *warnings);

/* Call this with each new plan, before its events are opened. */
struct error *probe_set_prepare(struct probe_set *set, const struct plan *plan);

/* Call this once the plan is final, and before any of it is enabled. */
void probe_set_watch(struct probe_set *set, const struct plan *plan, struct warnings *warnings);

/* Tells @source, which is @p's, what the kernel really had, and which function it probes. */
void probe_set_describe(const struct probe_set *set, const struct plan *plan,
			const struct planned *p, struct source *source);

/* Call this last, when every event is closed and every ring unmapped. */
void probe_set_free(struct probe_set *set);

/* The kernel's own format for the defined probe @event. */
const struct trace_format *probe_set_format(const struct event *event);

/* probe_misses.c: opens what counts the calls of functions that have a uretprobe. */
void probe_misses_watch(struct probe_set *set, const struct plan *plan, struct warnings *warnings);

/* Call these just after some of the run's events are enabled, and just before they are disabled. */
void probe_misses_enable(const struct probe_set *set);
void probe_misses_disable(const struct probe_set *set);

/* Reports the hits that the kernel passed over. The sources of @catalog must have their counts. */
void probe_misses_settle(const struct probe_set *set, const struct plan *plan,
			 const struct catalog *catalog, struct ledger *ledger,
			 struct warnings *warnings);

void probe_misses_free(struct probe_set *set);

/* probe_semaphore.c: raises those that the kernel would miss in @pid, which is held at its exec. */
void probe_semaphores_raise(const struct plan *plan, int pid, struct warnings *warnings);

/* Warns of those that the kernel would miss in any process that starts later. */
void probe_semaphores_lint(const struct plan *plan, struct warnings *warnings);
