/* "->", "." and "[N]" in a probe argument. */
#pragma once

#include "lib/probe/scope.h"

/* Replaces @value with its member @name. */
struct error *member_select(const struct probe_scope *scope, struct probe_value *value,
			    const char *name, bool is_arrow);

/* Replaces @value with its element @index. */
struct error *member_index(const struct probe_scope *scope, struct probe_value *value, s64 index);
