/* Carrying a plan out: opening, filtering and switching its events. */
#pragma once

#include "lib/host/perf_call.h"
#include "lib/plan/plan.h"

struct opening {
	bool after_exec;	 /* which of the plan's events to open */
	int command_pid;	 /* for $PID; 0 if there is no command */
	const char *self_filter; /* for the events that hide perf2json's own calls */
	struct warnings *warnings;

	/* Set with an error that a new plan gets past: by a fallback, or without the event. */
	struct planned *replace;
};

/* Raises the soft limit on fds, if the plan needs that. */
struct error *open_reserve_fds(const struct plan *plan);

/* Opens and filters. A thread that has gone, or a glob's refused match, is left without fds. */
struct error *open_events(struct plan *plan, struct opening *opening);

struct perf_call open_call(const struct planned *p, const struct slot *slot);

/* The filter that hides the calls of this process's @tids. The caller frees it. */
char *open_self_filter(const struct numbers *tids);

/* Enables the open events that start @when. Each starts only once. */
struct error *open_enable(struct plan *plan, enum start when);
void open_disable(const struct plan *plan);
