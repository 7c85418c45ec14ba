/* The warnings for an event that did not run for all of its time, with the likely cause. */
#pragma once

#include "lib/live/session.h"
#include "lib/live/total.h"

/* Warns if the times in @total show that @p was not running for all the time it was enabled. */
void shortfall_check(const struct session *s, const struct planned *p, const struct total *total,
		     struct warnings *warnings);

/* Warns of a pinned event whose read() returns 0 bytes. */
void shortfall_warn_of_eviction(const struct session *s, const struct planned *p,
				struct warnings *warnings);
