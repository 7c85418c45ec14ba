/* perf2json diff: what differs between two kernels, in tracepoints' layouts or in answers. */
#pragma once

#include "lib/output/output.h"
#include "options.h"

/* @operands are the two sides, and then any events. Prints nothing if it fails. */
struct error *diff_run(const struct strings *operands, const struct options *options,
		       struct output *out, bool *differs);
