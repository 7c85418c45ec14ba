/* Carrying a plan out: opening and filtering its events. */
#pragma once

#include "lib/host/perf_call.h"
#include "lib/live/fds.h"
#include "lib/live/filter.h"

struct opening {
	bool after_exec; /* which of the plan's events to open */
	struct fds *fds;
	struct filter_facts filter_facts;
	struct warnings *warnings;

	/* Set with an error that a new plan gets past: by a fallback, or without the event. */
	struct planned *replace;
};

/* A thread that has gone, or a glob's match that the kernel refuses, is left without fds. */
struct error *open_events(struct plan *plan, struct opening *opening);

/* The call that opens @slot of @p. @group_fd is that of its leader's slot, or -1. */
struct perf_call open_call(const struct planned *p, const struct slot *slot, int group_fd);
