/* Carrying a plan out: opening and filtering its events. */
#pragma once

#include "lib/host/perf_call.h"
#include "lib/live/fds.h"
#include "lib/live/filter.h"

struct opening {
	bool after_exec; /* open the events that wait for the exec, or the others */
	struct fds *fds;
	struct filter_facts filter_facts;
	struct warnings *warnings;

	/* After an error: the event to drop or replace by its fallback in a new plan, or null. */
	struct planned *replace;
};

/* Opens the events. A thread that has exited, or a glob's match that is refused, gets no fds. */
struct error *open_events(struct plan *plan, struct opening *opening);

/* The call that opens @slot of @p. @group_fd is that of its leader's slot, or -1. */
struct perf_call open_call(const struct planned *p, const struct slot *slot, int group_fd);

/* Opens and filters slot @index of each member of a group. *@failed is the member at fault. */
struct error *open_group_once(const struct fds *fds, struct planned *leader, size_t index,
			      struct planned **failed);
