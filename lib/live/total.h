/* An event's count, summed over its fds. If any open fd cannot be read, there is no total. */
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
	bool is_evicted;	 /* pinned and stopped, so ->time_enabled is its stopwatch's */
	u64 delta;		 /* the rise since total_mark_printed() */
	const struct slot *slot; /* the first slot in the total */
};

/* Reads every fd of @p. total_sum() and total_split() use that reading. */
enum total_outcome total_read(const struct planned *p, const struct fds *fds);

struct total total_sum(const struct planned *p, const struct fds *fds);

/* One total for each CPU, thread or cgroup. Returns how many; the caller frees *@totals. */
size_t total_split(const struct planned *p, const struct fds *fds, enum per_mode per,
		   struct total **totals);

void total_mark_printed(const struct planned *p, const struct fds *fds);

/*
 * Reads the current PERF_FORMAT_LOST count of @p in @ring, or in every ring for NO_RING. Stores
 * nothing, so any thread may call it.
 */
u64 total_lost_now(const struct planned *p, const struct fds *fds, size_t ring);
