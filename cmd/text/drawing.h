/* A format drawn as bytes, eight to a row, for describe --text. */
#pragma once

#include "cmd/text/pen.h"
#include "lib/trace/format.h"

void drawing_write(struct pen *pen, const char *event, const struct trace_format *format);
