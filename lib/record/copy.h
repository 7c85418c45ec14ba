/* A deep copy of a sample, for a stage that keeps one after the ring's bytes are gone. */
#pragma once

#include "lib/record/record.h"

/*
 * Copies the sample @rec, which has no error, and everything that it points to except its source
 * and attr. The result is one block for free(). The @room bytes after the struct record are the
 * caller's.
 */
struct record *record_copy(const struct record *rec, size_t room);
