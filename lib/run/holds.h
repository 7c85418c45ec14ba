/*
 * What a caller with many runs to make keeps from one to the next, because getting it anew would
 * take far longer than the rest of a short run.
 *
 * Closing the last event of a tracepoint makes the kernel wait about 50 ms for every CPU to leave
 * it, and for a software event it interrupts every CPU to patch its code. So one disabled event of
 * each stays open. Runs that only explain never let their command go and never read their rings,
 * so they can also share one child, and what they learn of ring sizes.
 */
#pragma once

#include "lib/live/session.h"

/* Zeroed, it holds nothing. */
struct holds {
	struct numbers ids, fds; /* of the held events */
	struct command command;
	char *command_name; /* its first word */
	struct numbers ring_sizes;
};

/* Holds @event, if it is of those two types. Failing to only costs time. */
void holds_add(struct holds *holds, const struct event *event);

/* Around a run that only explains. Lending replaces session_fork(). */
struct error *holds_lend(struct holds *holds, struct session *s);
void holds_take_back(struct holds *holds, struct session *s);

void holds_free(struct holds *holds);
