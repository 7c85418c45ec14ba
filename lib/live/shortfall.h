/* The warnings for an event that did not run for all of its time, with the likely cause. */
#pragma once

#include "lib/live/session.h"
#include "lib/live/total.h"

/* At the end of the run: warns if @total, which has both times, shows that @p missed some. */
void shortfall_check(const struct session *s, const struct planned *p, const struct total *total,
		     struct warnings *warnings);

/* For a pinned event whose read() gives nothing. */
void shortfall_warn_of_eviction(const struct session *s, const struct planned *p,
				struct warnings *warnings);
