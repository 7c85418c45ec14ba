/* What a run says at its end, on stderr and in its exit status, about all that its output lacks. */
#pragma once

#include "lib/pipeline/pipeline.h"

/*
 * Says what the output lacks. -q hides only the notes that the output itself repeats, so that a
 * partial result is never taken for a whole one.
 */
void missing_report(const struct pipeline *pipeline, const struct options *options);

/* The error of --strict, or null if nothing is missing that the user did not choose to drop. */
struct error *missing_judge(const struct pipeline *pipeline);
