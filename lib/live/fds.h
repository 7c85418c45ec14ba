/* The descriptors of a run: one for each slot of its plan. */
#pragma once

#include "lib/plan/plan.h"
#include "lib/record/record.h"

struct event_fd {
	int fd; /* -1 before the open, or if the thread had exited */
	u64 id;
	int stopwatch;	  /* an fd, or -1; see eviction.h */
	bool is_needless; /* the thread has inherited the event, or has exited; see attach.h */
	bool awaits_cpu;  /* its CPU was offline at the start; see lib/capture/hotplug.h */

	/* The totals of the slot's earlier fds, which died when their CPU went offline. */
	struct {
		u64 value, lost, time_enabled, time_running;
	} earlier;

	/* The latest reading; total.c maintains the rest. */
	struct count count; /* as last read */
	u64 time_enabled, time_running;
	u64 printed_value; /* as of the last READ line */
	bool is_unreadable, is_evicted;
};

struct fds {
	struct event_fd *items;
	size_t count;
};

/* Also raises the soft limit on fds, if the plan needs that. */
struct error *fds_init(struct fds *fds, const struct plan *plan);

void fds_free(struct fds *fds);

static inline struct event_fd *fds_at(const struct fds *fds, const struct slot *slot)
{
	return &fds->items[slot->index];
}

void fds_close(struct event_fd *fd);

/* Enables the open events whose ->start is @when, and sets their ->start to START_NEVER. */
struct error *fds_enable(const struct fds *fds, struct plan *plan, enum start when);
void fds_disable(const struct fds *fds);
