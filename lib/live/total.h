/* An event's count over its fds. A total always covers them all, or there is none. */
#pragma once

#include "lib/live/fds.h"

enum total_outcome {
	TOTAL_READ,
	TOTAL_NOT_OPEN,
	TOTAL_EVICTED,	 /* a pinned event could not stay on the PMU, and cannot be read */
	TOTAL_UNSETTLED, /* an inherited group's copies do not have the same members */
};

struct total {
	struct count count;
	u64 time_enabled, time_running;
	bool is_evicted; /* it is pinned and was stopped, so ->time_enabled is a stopwatch's */
	u64 delta;	 /* the rise since total_mark_printed() */
	const struct slot *slot; /* the first that it covers */
};

/* Reads every fd of @p, for the functions below. */
enum total_outcome total_read(const struct planned *p, const struct fds *fds);

struct total total_sum(const struct planned *p, const struct fds *fds);

/* One total for each CPU, thread or cgroup. Returns how many; the caller frees *@totals. */
size_t total_split(const struct planned *p, const struct fds *fds, enum per_mode per,
		   struct total **totals);

void total_mark_printed(const struct planned *p, const struct fds *fds);

/* What the fds of @p say just now that they have dropped. Any thread may ask. */
u64 total_lost_now(const struct planned *p, const struct fds *fds);
