/*
 * The stage for --count N. It passes on the first N lines of samples, and all other records. It
 * comes after the pair stage, since a pair is two samples but one line.
 */
#pragma once

#include "lib/stream/stage.h"

/*
 * The stage sets *@is_reached at the Nth line, so that the owner can stop reading. Returns @next if
 * the options have no --count.
 */
struct stage *count_stage_new(struct stage *next, bool *is_reached);
