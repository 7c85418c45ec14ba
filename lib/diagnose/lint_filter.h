/* Warnings for a filter that the kernel has taken. */
#pragma once

#include "lib/trace/format.h"

/* The warning for the first test in @text that cannot mean what it says, or null. */
struct error *lint_filter(const char *text, const struct trace_format *format);
