/* The figures of a table for people, rounded to be read at a glance. Each points into @numeral. */
#pragma once

#include "lib/output/summing.h"

/* Three digits and a unit, as in "412ns" or "1.91s". From 100 s on, whole seconds. */
struct value figure_time(__int128 ns, struct numeral *numeral);

/* @sum / @count, to one decimal. */
struct value figure_mean(__int128 sum, u64 count, struct numeral *numeral);

/* As in "12.5%". */
struct value figure_share(__int128 part, __int128 whole, struct numeral *numeral);
