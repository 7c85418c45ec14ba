/*
 * A table of keys describes a JSON object. Each row has the key's parser, its schema and its
 * text, so parsing, suggestions, the schema and the reference cannot disagree.
 */
#pragma once

#include <jansson.h>

#include "lib/base/suggest.h"

struct key {
	const char *name; /* null ends a table */
	/* Checks @value and stores it in @field, which is ->offset bytes into the result. */
	struct error *(*parse)(const json_t *value, void *field);
	size_t offset;
	const char *schema; /* members of its JSON Schema, with ' for " */
	const char *doc;
	const struct key *members; /* of an object, or of the schema's "items" */
};

/* Null if @keys has no such row. */
const struct key *keys_find(const struct key *keys, const char *name);

/* Stores one key's @value in the structure at @base. */
struct error *key_parse(const struct key *key, const json_t *value, void *base);

/* Does that for each key of @object. An unknown key with no near miss gets @hint. */
struct error *keys_parse(const struct key *keys, const json_t *object, void *base,
			 const char *hint);

/* The error for the unknown key in @nearest, which may have been offered other names already. */
struct error *keys_unknown(const struct key *keys, struct suggestion *nearest, const char *hint);

/* A new object with the JSON Schema of each key, for "properties". */
json_t *keys_schema(const struct key *keys);

/* Parsers for a borrowed json_t pointer, a borrowed string that is not empty, and a bool. */
struct error *key_any(const json_t *value, void *field);
struct error *key_text(const json_t *value, void *field);
struct error *key_bit(const json_t *value, void *field);
