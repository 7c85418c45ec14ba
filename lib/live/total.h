/* An event's count over all its fds. */
#pragma once

#include "lib/plan/plan.h"
#include "lib/record/record.h"

struct total {
	struct count count;
	u64 time_enabled, time_running;
};

/* Also sets ->lost in each slot. False if no fd could be read. */
bool total_read(struct planned *p, struct total *total);
