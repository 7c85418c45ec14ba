/*
 * The kinds of value that options and the keys of an event take. Each macro fills a row of a
 * table of keys with a parser, the @offset of the field that it sets, and a schema.
 */
#pragma once

#include "lib/json/keys.h"

#define SCHEMA_REF(name) "'$ref': '#/$defs/" name "'"

/* A bool. */
#define VALUE_BIT(offset) key_bit, (offset), SCHEMA_REF("bit")

/* A u64. Times are in nanoseconds, and only a delay may be 0. */
#define VALUE_COUNT(offset) value_count, (offset), SCHEMA_REF("integer")
#define VALUE_PAGES(offset) value_pages, (offset), SCHEMA_REF("integer")
#define VALUE_TIME(offset) value_time, (offset), SCHEMA_REF("quantity")
#define VALUE_DELAY(offset) value_delay, (offset), SCHEMA_REF("quantity")
#define VALUE_SIZE(offset) value_size, (offset), SCHEMA_REF("quantity")

/* An int, the position of a word in the row's ->choices. */
#define VALUE_CHOICE(offset) NULL, (offset), "'type': 'string'"

/* A string that the structure owns. */
#define VALUE_TEXT(offset) value_text, (offset), "'type': 'string', 'minLength': 1"

/* A struct numbers. */
#define VALUE_IDS(offset) value_ids, (offset), SCHEMA_REF("ids")

/* A struct strings, from an array or from a string with commas. */
#define VALUE_LIST(offset) \
	value_list, (offset), "'type': ['string', 'array'], 'items': {'type': 'string'}"

struct error *value_count(const json_t *value, void *field);
struct error *value_pages(const json_t *value, void *field);
struct error *value_time(const json_t *value, void *field);
struct error *value_delay(const json_t *value, void *field);
struct error *value_size(const json_t *value, void *field);
struct error *value_text(const json_t *value, void *field);
struct error *value_ids(const json_t *value, void *field);
struct error *value_list(const json_t *value, void *field);

/* A struct strings, from an array only. */
struct error *value_command(const json_t *value, void *field);

/* A json_t that the structure holds a reference to, for another module to parse. */
struct error *value_json(const json_t *value, void *field);

/* A JSON object, from an object or from KEY=VALUE. */
struct error *value_tags(const json_t *value, void *field);
struct error *value_tag_argument(const char *argument, void *field);

/*
 * For the fields that the parsers above allocate, in the structure at @base. After a copy by
 * assignment, values_duplicate() gives the copy its own.
 */
void values_duplicate(const struct key *keys, void *base);
void key_values_free(const struct key *keys, void *base);
