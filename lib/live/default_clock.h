/* The clock that events have by default, which user space cannot read. */
#pragma once

#include "lib/base/types.h"

/* What to add to CLOCK_MONOTONIC_RAW to get it. It is measured once, on a sampled page fault. */
s64 default_clock_offset(void);
