/* A deep copy of a sample, for a stage that keeps one after the ring's bytes are gone. */
#pragma once

#include "lib/record/record.h"

/*
 * Copies the sample @rec, which has no error, and everything that it points to except its source
 * and attr. The result is one block for free(). The @room bytes after the struct record are the
 * caller's.
 */
struct record *record_copy(const struct record *rec, size_t room);

/*
 * Copies the record of any line: also one that is no sample, has an error, or is a pair's or a
 * wait's. Sets *@size to the memory that the copy takes. Free the copy with record_free_line().
 */
struct record *record_copy_line(const struct record *rec, size_t room, size_t *size);
void record_free_line(struct record *copy);
