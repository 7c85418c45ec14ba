/* The JSON Schema of a request, built from the parser's own tables. */
#pragma once

#include "lib/json/schema.h"

/*
 * Returns a new value. Given @extra, the schemas of further top-level keys, the result is the
 * schema of a check file. Takes ownership of @extra.
 */
json_t *schema_request(json_t *extra);
