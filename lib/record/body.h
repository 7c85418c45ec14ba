/* Reads the body of a record that is not a sample, by the table record_bodies[]. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/record/source.h"

/*
 * Adds the body's members to @out. If the body ends early, adds those that fit and returns false.
 */
bool body_describe(const struct record *rec, struct values *out);

/*
 * For --names: adds "names", if a member is a constant or has flags. @out must hold one open
 * object, with all that body_describe() has added. Text that is not static replaces the contents of
 * @text.
 */
void body_describe_names(const struct record *rec, struct values *out, struct buffer *text);
