/* An argument's type: how the kernel is to store the value, and how the payload declares it. */
#pragma once

#include "lib/probe/scope.h"

/* Fills in @arg, except ->name and ->written. @type is what the user wrote after ":", or null. */
struct error *probe_type_apply(const struct probe_scope *scope, const struct probe_value *value,
			       const char *type, struct probe_arg *arg);

/* Makes @arg the text at @pointer, whose length is the argument that follows @arg. */
void probe_type_counted(const struct probe_value *pointer, struct probe_arg *arg);

/* How many strings of unbounded length @arg fetches from memory. */
size_t probe_type_strings(const struct probe_arg *arg);

/* Makes @arg the field FIELD_WHOLE_NAME, with its name. */
void probe_type_whole(struct probe_arg *arg);

/* Makes @arg an argument that always prints as null. */
void probe_type_null(struct probe_arg *arg);
