/*
 * A run's own copy of a request's events and targets. A run resolves targets, places breakpoints,
 * takes fallbacks and adds events in this copy, so the request is unchanged for the next run.
 *
 * The copy is shallow: only an event's target and fallback are copied with it. So the request must
 * outlive the copies, and copies_free() does not free what a run stores in a copied event.
 */
#pragma once

#include "lib/event/event.h"

struct copies {
	struct events events;
	struct targets targets;
};

void copies_make(struct copies *copies, const struct events *events);

/* Takes an event out. Its fallback, if it has one, moves into its place. */
void copies_drop(struct copies *copies, size_t index);

void copies_free(struct copies *copies);
