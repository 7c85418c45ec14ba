/*
 * Parsers for the values of options and of an event's keys. Each KEY_*() macro expands to three
 * members of a struct key: the parser, the field's @offset and the schema. The comment above each
 * macro or parser gives the C type of the field.
 */
#pragma once

#include "lib/json/keys.h"

#define SCHEMA_REF(name) "'$ref': '#/$defs/" name "'"

/* A bool. */
#define KEY_BIT(offset) key_bit, (offset), SCHEMA_REF("bit")

/* A u64. Times are in nanoseconds, and only a delay may be 0. */
#define KEY_COUNT(offset) key_count, (offset), SCHEMA_REF("integer")
#define KEY_PAGES(offset) key_pages, (offset), SCHEMA_REF("integer")
#define KEY_TIME(offset) key_time, (offset), SCHEMA_REF("quantity")
#define KEY_DELAY(offset) key_delay, (offset), SCHEMA_REF("quantity")
#define KEY_SIZE(offset) key_size, (offset), SCHEMA_REF("quantity")

/* An int, the position of a word in the row's ->choices. */
#define KEY_CHOICE(offset) NULL, (offset), "'type': 'string'"

/* A string that the structure owns. */
#define KEY_TEXT(offset) key_owned_text, (offset), "'type': 'string', 'minLength': 1"

/* A struct numbers. */
#define KEY_IDS(offset) key_ids, (offset), SCHEMA_REF("ids")

/* A struct strings, from an array or from a string with commas. */
#define KEY_LIST(offset) \
	key_list, (offset), "'type': ['string', 'array'], 'items': {'type': 'string'}"

struct error *key_count(const json_t *value, void *field);
struct error *key_pages(const json_t *value, void *field);
struct error *key_time(const json_t *value, void *field);
struct error *key_delay(const json_t *value, void *field);
struct error *key_size(const json_t *value, void *field);
struct error *key_owned_text(const json_t *value, void *field);
struct error *key_ids(const json_t *value, void *field);
struct error *key_list(const json_t *value, void *field);

/* A struct numbers, from ids between commas, spaces or lines, as pgrep and pidof print them. */
struct error *key_task_argument(const char *argument, void *field);

/* The argument of -m, which as in perf may also be a size, such as 512K, to round up. */
struct error *key_pages_argument(const char *argument, void *field);

/* A struct strings, from an array only. */
struct error *key_command(const json_t *value, void *field);

/* A json_t that the structure holds a reference to, for another module to parse. */
struct error *key_json(const json_t *value, void *field);

/* A JSON object, from an object or from KEY=VALUE. */
struct error *key_tags(const json_t *value, void *field);
struct error *key_tag_argument(const char *argument, void *field);

/*
 * Both act on the fields that the parsers above have allocated in the structure at @base. After a
 * structure is copied by assignment, key_values_duplicate() gives the copy its own memory.
 */
void key_values_duplicate(const struct key *keys, void *base);
void key_values_free(const struct key *keys, void *base);
