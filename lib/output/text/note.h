/* The PERF2JSON_* lines as text. They start with "#", since they are not the kernel's records. */
#pragma once

#include "lib/output/sink.h"
#include "lib/output/text/textw.h"

/* Writes @note, but not the end of its line. Times count from @origin. */
void text_write_note(struct textw *tw, const struct note *note, u64 origin);
