/* The schemas of the lines that have no "type": those of `trace` and `diff`. */
#pragma once

#include "lib/json/schema.h"

/* Adds a schema for each kind of line to @defs, and returns a schema that takes any of them. */
json_t *schema_lines_add(json_t *defs);
