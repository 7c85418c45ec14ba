/* A format drawn as bytes, eight to a row, for describe --text. */
#pragma once

#include "lib/output/text/textw.h"
#include "lib/trace/format.h"

void drawing_write(struct textw *tw, const char *event, const struct trace_format *format);
