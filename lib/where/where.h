/* The stage for --where. It selects samples; other records, and damaged samples, all pass. */
#pragma once

#include "lib/stream/stage.h"

/*
 * Returns @next if there is no --where. Under --before or --after, a sample that is not selected
 * passes with SAMPLE_CONTEXT, and @next must be the stage of context.h, which decides on it.
 */
struct stage *where_stage_new(struct stage *next);
