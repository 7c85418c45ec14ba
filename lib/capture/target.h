/* Whom an event watches: what the user wrote, and the tasks and CPUs that it comes to. */
#pragma once

#include "lib/base/number.h"

struct target {
	struct numbers pids, tids; /* a pid of -1 means everything */
	struct strings cgroups;
	struct numbers cpus; /* none, or -1, means any */
	bool all;
};

void target_free(struct target *target);
