/*
 * Closing the last event of a tracepoint makes the kernel wait about 50 ms for
 * every CPU to leave it. A caller with many runs to make keeps one disabled
 * event open on each tracepoint that they use, and so waits only once.
 */
#pragma once

#include "lib/base/number.h"
#include "lib/event/event.h"

/* Zeroed, it holds nothing. */
struct holds {
	struct numbers ids, fds;
};

/* Holds the tracepoint of @event, if it has one. Failing to only costs time. */
void holds_add(struct holds *holds, const struct event *event);
void holds_free(struct holds *holds);
