/*
 * What a matrix or a suite of checks keeps from one run to the next, because getting it again would
 * take far longer than the rest of a short run.
 *
 * Closing the last event of a tracepoint makes the kernel wait about 50 ms for every CPU to leave
 * it, and for a software event it interrupts every CPU to patch its code. So one disabled event
 * stays open for each tracepoint and software event. Runs that only explain never start their
 * command and never read their rings, so they also share one forked child, and the list of ring
 * sizes that fit.
 */
#pragma once

#include "lib/live/session.h"

/* A zeroed run_cache is empty. */
struct run_cache {
	struct numbers ids, fds; /* of the events that are kept open */
	struct command command;
	char *command_name; /* the command's argv[0] */
	struct numbers ring_sizes;
	size_t tracepoint_count; /* among ->fds */
};

/* Keeps an event like @event open, if it is a tracepoint or software event. Failure is ignored. */
void run_cache_add(struct run_cache *cache, const struct event *event);

/*
 * Opens one more event on each tracepoint that @s has open, unless there are only a few. Closing
 * the session is then quick, and run_cache_free() leaves the slow part to another process
 * (lib/process/closer.h).
 */
void run_cache_add_for_closing(struct run_cache *cache, const struct session *s);

/* Call before and after a run that only explains. run_cache_lend() replaces session_fork(). */
struct error *run_cache_lend(struct run_cache *cache, struct session *s);
void run_cache_take_back(struct run_cache *cache, struct session *s);

void run_cache_free(struct run_cache *cache);
