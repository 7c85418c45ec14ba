/* The keys that a check adds to a request. One table drives their parsing and their schema. */
#pragma once

#include <jansson.h>

/* A new object: for each key, its JSON Schema, with a description. */
json_t *check_schema_properties(void);
