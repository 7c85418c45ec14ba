/* A line of `perf2json trace --text`: openat(AT_FDCWD, "/etc/hostname", O_RDONLY) = 3 <3us> */
#pragma once

#include "lib/output/text/textw.h"
#include "lib/record/record.h"

/* @labels is an object whose members end the line. The time counts from @origin. */
void text_write_call(struct textw *tw, const struct record *rec, const struct value *labels,
		     u64 origin);
