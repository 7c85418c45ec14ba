/*
 * The kernel does not say when it fails to read a number: the payload then has 0, or bytes of an
 * earlier hit. It does say when it fails to follow a pointer on the way to a string. So a number
 * behind a pointer gets a witness, which is a string whose way leads through the number's memory.
 * Only that failure is used, never the string; see field_was_read() in lib/trace/field.h.
 */
#pragma once

#include "lib/probe/scope.h"

/* Sets the ->witnesses of @arg, which fetches @count numbers of @size bytes from @value on. */
void witness_note(const struct probe_value *value, u32 size, u64 count, struct probe_arg *arg);

/* Makes the ->witnesses of all arguments into arguments of their own, before the others. */
void witness_add_all(struct probe *probe);
