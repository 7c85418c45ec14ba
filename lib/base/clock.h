/* The system's clocks, in nanoseconds. */
#pragma once

#include <time.h>

#include "lib/base/types.h"

static inline u64 clock_read(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static inline u64 clock_now(void)
{
	return clock_read(CLOCK_MONOTONIC);
}
