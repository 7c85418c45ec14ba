/* The shapes of a format's fields, from their declarations and from how "print fmt" shows them. */
#pragma once

#include "lib/trace/format.h"

/* Sets ->long_size, and each field's ->place, ->kind, ->width and ->has_sign. */
void shape_settle(struct trace_format *format, const struct arch *arch);
