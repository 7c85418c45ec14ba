/* The members of a record that is not a sample, by the tables of layouts.h. */
#pragma once

#include "lib/record/source.h"

/* Adds them to @out. Returns false if the body ends early; those that came before are added. */
bool body_describe(const struct record *rec, struct values *out);
