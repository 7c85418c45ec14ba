/* What starting and ending processes needs from /proc. */
#pragma once

#include "lib/base/number.h"

/* A path that executes this program, even if its file has been replaced or removed. */
#define PROCESSES_OWN_PROGRAM "/proc/self/exe"

struct process_stat {
	int parent;
	u64 start_time; /* in clock ticks since boot; tells two owners of one pid apart */
	u64 cpu_time;	/* of this thread alone, in clock ticks */
	bool has_ended; /* a zombie */
	bool is_busy;	/* runnable, or in an uninterruptible sleep */
};

/* Returns false if there is no task @pid, or if /proc belongs to another pid namespace. */
bool processes_stat(int pid, struct process_stat *stat);

/* Whether the thread @tid is known to have been on a CPU. */
bool processes_has_run(int tid);

/* Makes the calling process, and the children it starts, the OOM killer's first choice. */
void processes_offer_to_oom_killer(void);
