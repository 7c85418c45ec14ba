/* `stat --text`: the counts as a table in the manner of perf stat. */
#pragma once

#include "lib/output/sink.h"

struct sink *stat_sink_new(const struct sink *base);
