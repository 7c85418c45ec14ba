/* Reads the body of a record that is not a sample, by the table record_bodies[]. */
#pragma once

#include "lib/record/source.h"

/*
 * Adds the body's members to @out. If the body ends early, adds those that fit and returns false.
 */
bool body_describe(const struct record *rec, struct values *out);
