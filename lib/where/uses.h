/*
 * Whether each field that the options name is of use on some line. A test of --where has a fixed
 * outcome on a line that lacks its field. So "offset > 7 && ret < 0" is false for each entry and
 * each exit of a call, and its tests are of use only once the two are paired.
 */
#pragma once

#include "lib/event/event.h"
#include "lib/where/condition.h"

/* Refuses a test in @condition that cannot change whether any line of the run is selected. */
struct error *uses_check(const struct condition *condition, const struct options *options,
			 const struct catalog *catalog);

/*
 * Whether the run has no pairs, and pairing its calls would give a use to a field that has none: a
 * test of --where, or a field of --fields, --by or --weight that every selected line lacks.
 */
bool uses_need_pairs(const struct options *options, const struct catalog *catalog);

/* The same for a live run's @events, which have no catalog yet. */
bool uses_need_pairs_of(const struct options *options, const struct events *events);
