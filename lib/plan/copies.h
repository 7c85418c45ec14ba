/*
 * A run's own copy of a request's events and targets. A run resolves targets,
 * places breakpoints, takes fallbacks and adds events; it does so here, and the
 * request stays as it was for the next run.
 *
 * A copied event borrows everything that it points to, except its target and
 * its fallback, which are copies too. So the request must outlive the copies,
 * and whoever points a copy at something new goes on owning that.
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
