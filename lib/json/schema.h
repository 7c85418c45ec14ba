/*
 * The parts of a JSON Schema (draft 2020-12). Every function returns a new value, and takes over
 * those passed in.
 */
#pragma once

#include "lib/json/jsonw.h"

/* From JSON text in which ' stands for ". */
json_t *schema_literal(const char *text);

/* A reference to an entry of $defs. */
json_t *schema_ref(const char *name);

json_t *schema_describe(json_t *schema, const char *doc);
json_t *schema_array(json_t *items);

/* An object with no keys but @properties; @required is the text of an array, or null. */
json_t *schema_object(json_t *properties, const char *required);
