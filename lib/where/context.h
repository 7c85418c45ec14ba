/*
 * The stage for --before and --after. A sample that comes with SAMPLE_CONTEXT is passed on only if
 * it is in the window of a selected line: from --before ahead of the line to --after behind it. For
 * a pair, --before counts back from the entry, so the window includes the call itself.
 *
 * A copy of the sample waits in a queue, as "undecided", until it is known whether a window has it.
 * Other records wait behind it, so that the output stays in time order.
 */
#pragma once

#include "lib/stream/stage.h"

/*
 * By the time that the chain is built, the caller sets *@pairs to the stage for --pair, or null.
 *
 * The stage also does the work of --count, which counts only the selected samples. It sets
 * *@count_is_reached once the --after of the last selected sample has passed.
 */
struct stage *context_stage_new(struct stage *next, struct stage *const *pairs,
				bool *count_is_reached);
