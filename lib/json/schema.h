/*
 * The parts of a JSON Schema (draft 2020-12). Every function returns a new value, and takes over
 * those passed in.
 */
#pragma once

#include "lib/json/jsonw.h"

/* Schemas as text for schema_literal(). The references are to $defs of the output's schema. */
#define SCHEMA_DEF(name) "{'$ref': '#/$defs/" name "'}"
#define SCHEMA_INT64 SCHEMA_DEF("int64")
#define SCHEMA_ADDRESS SCHEMA_DEF("address")
#define SCHEMA_HEX SCHEMA_DEF("hex")
#define SCHEMA_INTEGER "{'type': 'integer'}"
#define SCHEMA_STRING "{'type': 'string'}"
#define SCHEMA_STRING_OR_NULL "{'type': ['string', 'null']}"
#define SCHEMA_BOOLEAN "{'type': 'boolean'}"
#define SCHEMA_ARRAY(items) "{'type': 'array', 'items': " items "}"
#define SCHEMA_OBJECT(required, properties) \
	"{'type': 'object', 'additionalProperties': false, 'required': [" required "], " \
	"'properties': {" properties "}}"

/* From JSON text in which ' stands for ". */
json_t *schema_literal(const char *text);

/* A reference to an entry of $defs. */
json_t *schema_ref(const char *name);

json_t *schema_describe(json_t *schema, const char *doc);
json_t *schema_array(json_t *items);

/* An object with no keys but @properties; @required is the text of an array, or null. */
json_t *schema_object(json_t *properties, const char *required);
