/* What is wrong with a filter. Each error names the column, the cause and the fix. */
#pragma once

#include "lib/filter/filter.h"
#include "lib/trace/format.h"

/* The first fault in @filter, or null. Without a @format only the syntax is checked. */
struct error *filter_find_fault(const struct filter *filter, const struct trace_format *format);

/* Makes @err an error of the request, which starts with the column of @at in @filter's text. */
struct error *filter_blame_request(struct error *err, const struct filter *filter, const char *at);

/* The first test that only some kernels refuse, such as one with .function; or null. */
struct error *filter_find_unportable(const struct filter *filter,
				     const struct trace_format *format);
