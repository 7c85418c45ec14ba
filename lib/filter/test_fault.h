/* Explains a fault in one test: a field that the event lacks, or a value that does not suit it. */
#pragma once

#include "lib/filter/value.h"

/* Null if @test is sound. */
struct error *filter_explain_test(const struct filter_test *test,
				  const struct trace_format *format);
