/* Samples that the kernel throttles away are never made, so they are a warning and not loss. */
#pragma once

#include "lib/pipeline/pipeline.h"

/* Counts the THROTTLE record @rec, and warns at the first of each event. */
void throttle_note(struct pipeline *pipeline, const struct record *rec, bool is_live);

/* Keeps pairs from spanning the hits that the THROTTLE or UNTHROTTLE @rec, at @time, tells of. */
void throttle_add_gap(struct pipeline *pipeline, const struct record *rec, u64 time);
