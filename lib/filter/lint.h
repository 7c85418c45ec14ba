/* Warnings for a filter that the kernel takes, but with a test that cannot mean what it says. */
#pragma once

#include "lib/filter/filter.h"
#include "lib/trace/format.h"

/* The warning for the first such test, or null. */
struct error *filter_lint(const struct filter *filter, const struct trace_format *format);
