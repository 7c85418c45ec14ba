/*
 * Hits that the kernel passes over before they reach any ring.
 *
 * It counts those of a kprobe. It does not count the returns that a uretprobe
 * misses when more than 64 are pending in one thread, so the function's calls
 * are counted beside it, by a uprobe of perf2json's own, and the two compared.
 * Nor does it count a kprobe's hit whose strings pass 8 KiB, so such a kprobe
 * gets a twin without arguments in the same way.
 */
#pragma once

#include "lib/live/probe_set.h"

/* Opens the events that count the calls of each function that has a uretprobe, or a twin. */
void probe_misses_watch(struct probe_set *set, const struct plan *plan, struct warnings *warnings);

/* Enable just after any of the run's events are enabled; disable just before they are disabled. */
void probe_misses_enable(const struct probe_set *set);
void probe_misses_disable(const struct probe_set *set);

/* Reports the hits that the kernel passed over. The sources of @catalog must have their counts. */
void probe_misses_settle(const struct probe_set *set, const struct plan *plan,
			 const struct catalog *catalog, struct ledger *ledger,
			 struct warnings *warnings);

void probe_misses_free(struct probe_set *set);

/* Whether missed hits of @event are found by comparing its count with that of its calls. */
bool probe_misses_reads_count(const struct event *event);
