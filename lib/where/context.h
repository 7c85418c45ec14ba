/*
 * The stage for --before and --after. A sample that comes with SAMPLE_CONTEXT is passed on only if
 * a selected sample comes within --before after it, or came within --after before it.
 *
 * Until that is known, a copy of the sample waits in a queue. Records that are no samples wait
 * behind it, so that the output stays in time order.
 */
#pragma once

#include "lib/stream/stage.h"

/*
 * The stage also does the work of --count, which counts only the selected samples. It sets
 * *@count_is_reached once the last of them has had its --after.
 */
struct stage *context_stage_new(struct stage *next, bool *count_is_reached);
