/* The clock of events without use_clockid. User space cannot read that clock. */
#pragma once

#include "lib/base/types.h"

/* The default clock minus CLOCK_MONOTONIC_RAW. Measured once, by sampling a page fault. */
s64 default_clock_offset(void);
