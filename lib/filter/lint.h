/* Warnings for a filter that runs, but with a test that is unlikely to be what the user meant. */
#pragma once

#include "lib/filter/filter.h"
#include "lib/trace/format.h"

/* The warning for the first such test, or null. */
struct error *filter_lint(const struct filter *filter, const struct trace_format *format);
