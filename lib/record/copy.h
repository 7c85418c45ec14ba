/* A sample that outlasts the bytes, names and frames that it was decoded with. */
#pragma once

#include "lib/record/record.h"

/*
 * A copy of the sample @rec, which has no error, with all that it points to but its source. It is
 * one block for free(), and starts with the record. The caller may use @room more bytes after that.
 */
struct record *record_copy(const struct record *rec, size_t room);
