/*
 * An optimiser may make one instruction do the work of many inlined calls: it vectorises a loop,
 * unrolls it, or replaces it by its result. So a copy is probed only with evidence that its start
 * runs once for each call. Each function here returns null, or a doubt as in struct probe_site.
 */
#pragma once

#include "lib/probe/inlined_start.h"

#define DOUBT_OF_REPEATS "has more than one start, as in a loop that is unrolled"

/*
 * For a start that gcc has marked by the row @marker; @end is the end of the unit's rows. gcc keeps
 * the row of every statement, even of one that it has merged with others.
 */
const char *inlined_merge_doubt_marked(const struct inlined_copy *copy,
				       const struct instructions *list,
				       const struct statement *marker, const struct statement *end);

/*
 * For any other copy, which is entered at @start. Nothing then shows what was merged, so the copy
 * must itself make a call or an atomic access, which an optimiser keeps one for one.
 */
const char *inlined_merge_doubt_unmarked(struct code *code, Dwarf_Die *unit,
					 const struct inlined_copy *copy,
					 const struct instructions *list,
					 const struct instruction *start);
