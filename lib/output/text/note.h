/* The PERF2JSON_* lines for people. They are not records, and stand apart as comments. */
#pragma once

#include "lib/output/sink.h"
#include "lib/output/text/textw.h"

/* Writes @note, but not the end of its line. Times count from @origin. */
void text_write_note(struct textw *tw, const struct note *note, u64 origin);
