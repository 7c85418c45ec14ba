/*
 * A table of keys describes a JSON object. Each row has the key's parser, its schema and its
 * text, so parsing, suggestions, the schema and the reference cannot disagree.
 */
#pragma once

#include <jansson.h>

#include "lib/base/suggest.h"

/* How a key is written on the command line. */
struct flag {
	unsigned int subcommands; /* the subcommands that take the flag; 0 if there is no flag */
	char letter;
	const char *argument; /* for --help; in [brackets] if optional */
	const char *name;     /* without the dashes; null for the key's, with - in place of _ */
	/* If null, the key's own parser gets the argument as a string, or true if there is none. */
	struct error *(*parse)(const char *argument, void *field);
};

struct key {
	const char *name; /* null ends a table */
	/* Checks @value and stores it in @field, which is ->offset bytes into the result. */
	struct error *(*parse)(const json_t *value, void *field);
	size_t offset;
	const char *schema; /* JSON Schema members, with ' for "; null if only a flag */
	const char *doc;
	const struct key *members; /* of an object, or of the schema's "items" */
	const char *choices;	   /* in place of a parser: words between bars, stored as an int */
	struct flag flag;
};

/* Null if @keys has no such row. */
const struct key *keys_find(const struct key *keys, const char *name);

/* Offers the name of each key to @nearest. */
void keys_offer(const struct key *keys, struct suggestion *nearest);

/* Stores one key's @value in the structure at @base. key_parse() names the key in its error. */
struct error *key_store(const struct key *key, const json_t *value, void *base);
struct error *key_parse(const struct key *key, const json_t *value, void *base);

/* Calls key_parse() for each key of @object. An unknown key with no near miss gets @hint. */
struct error *keys_parse(const struct key *keys, const json_t *object, void *base,
			 const char *hint);

/* The error for the unknown key @nearest->typed. Suggests one of @keys, or else gives @hint. */
struct error *keys_unknown(const struct key *keys, struct suggestion *nearest, const char *hint);

/* A new object with the JSON Schema of each key, for "properties". */
json_t *keys_schema(const struct key *keys);

/* The key's flag without its dashes, which the caller frees, and the flag's argument or null. */
char *key_flag_name(const struct key *key);
const char *key_flag_argument(const struct key *key);

/* Adds to *@pattern an expression that matches @length bytes of @word in either case. */
void keys_add_caseless(char **pattern, const char *word, size_t length);

/* Parsers for a borrowed json_t pointer, a borrowed string that is not empty, and a bool. */
struct error *key_any(const json_t *value, void *field);
struct error *key_text(const json_t *value, void *field);
struct error *key_bit(const json_t *value, void *field);
