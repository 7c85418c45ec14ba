/* The JSON Schema of an output line, built from the decoder's own tables. */
#pragma once

#include "lib/json/schema.h"

/* Returns a new value. */
json_t *schema_output(void);
