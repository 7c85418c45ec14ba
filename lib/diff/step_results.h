/*
 * The results of a script's steps on one side of a diff. A step has a line for each fd and round.
 * Each distinct pair of errno and unmet is one result, which keeps the round, copy and cpu of its
 * first line. How many lines have a result is not kept, since that varies with the machine.
 */
#pragma once

#include <jansson.h>

#include "lib/output/text/textw.h"

/* Adds a STEP line's @record to the object @steps, whose keys are paths such as "3" and "3.0.1". */
void step_results_add(json_t *steps, const json_t *record);

/* Returns a new array, with all the results of each step in @steps that differs in @others. */
json_t *step_results_differing(json_t *steps, const json_t *others);

/* Writes an element of that array, as in "step 3.0 (open, round 4) ENOSPC". */
void step_results_write_text(struct textw *tw, const json_t *result);
