/* Samples that the kernel throttles away are never made, so they are a warning and not loss. */
#pragma once

#include "lib/pipeline/pipeline.h"

/* Counts the THROTTLE record @rec, and warns at the first of each event. */
void throttle_note(struct pipeline *pipeline, const struct record *rec, bool is_live);

/*
 * A throttled event drops hits, so no pair may span that time. Adds the gap for @rec, which is a
 * THROTTLE or an UNTHROTTLE at @time.
 */
void throttle_add_gap(struct pipeline *pipeline, const struct record *rec, u64 time);
