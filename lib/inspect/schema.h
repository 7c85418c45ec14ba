/*
 * JSON Schemas (draft 2020-12), built from the tables that the parser and the
 * decoder use. Every function returns a new value, and takes over those passed in.
 */
#pragma once

#include "lib/json/schema.h"

/* With @extra, an object of further top-level keys, the schema of a check. */
json_t *schema_request(json_t *extra);
json_t *schema_output(void);
