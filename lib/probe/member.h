/* A parameter or result and its parts: "->", "." and "[N]" in a probe argument. */
#pragma once

#include "lib/probe/scope.h"

/* The value at @origin, with no type. */
struct probe_value member_at_origin(const struct probe_scope *scope, struct origin origin);

/* The parameter or result of @type that is at @location. */
struct probe_value member_whole(const struct probe_scope *scope, const struct location *location,
				u64 type);

/* Finds the pointer and the length of @string, whose type ->is_string. False if it has none. */
bool member_string_parts(const struct probe_scope *scope, const struct probe_value *string,
			 struct probe_value *pointer, struct probe_value *length);

/* Replaces @value with its member @name. */
struct error *member_select(const struct probe_scope *scope, struct probe_value *value,
			    const char *name, bool is_arrow);

/* Replaces @value with its element @index. */
struct error *member_index(const struct probe_scope *scope, struct probe_value *value, s64 index);
