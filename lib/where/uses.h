/*
 * Finds the fields in the options that have no effect on any line. A test of --where has a fixed
 * outcome on a line that lacks its field. So "offset > 7 && ret < 0" is false for each entry and
 * each exit of a call, and its tests have an effect only once entry and exit are paired.
 */
#pragma once

#include "lib/event/event.h"
#include "lib/where/condition.h"

/* Refuses a test in @condition that cannot change whether any line of the run is selected. */
struct error *uses_check(const struct condition *condition, const struct options *options,
			 const struct catalog *catalog);

/*
 * Whether the run pairs nothing, but needs its calls paired for some field to have an effect. The
 * field is one that --where tests, or one of --fields, --by or --weight that no selected line has.
 */
bool uses_need_pairs(const struct options *options, const struct catalog *catalog);

/* Like uses_need_pairs(), for a live run's @events, which have no catalog yet. */
bool uses_need_pairs_of(const struct options *options, const struct events *events);
