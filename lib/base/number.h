/* Numbers as people write them, in text and in JSON. All errors are ERROR_REQUEST. */
#pragma once

#include <jansson.h>

#include "lib/base/error.h"

/* Above this, jq and JavaScript round, so a bare JSON number cannot be trusted. */
#define NUMBER_EXACT_MAX BIT(53)

/* All of @text as a decimal or 0x number; spaces around it are allowed. */
bool number_parse(const char *text, u64 *value);

/* A JSON number up to 2^53, or a string for number_parse(). */
struct error *number_from_json(const json_t *json, u64 *value);

/* Like number_from_json(), but may be negative, and must lie between @min and @max. */
struct error *number_from_json_signed(const json_t *json, s64 min, s64 max, s64 *value);

/* true, false, 1 or 0, quoted or not. */
struct error *number_from_json_bit(const json_t *json, bool *value);

/* "500ms", "2s", "1m" or a number of seconds, as nanoseconds. */
struct error *number_from_json_time(const json_t *json, u64 *ns);

/* "64K", "256M", "1G" or a number of bytes. */
struct error *number_from_json_size(const json_t *json, u64 *bytes);

/* A JSON number up to 2^53, and a hex string above that. number_from_json() reads both. */
json_t *number_to_json(u64 value);

/* The error for a value of the wrong kind: "expected @what, not an array" and the like. */
MEM_RESULT struct error *json_expected(const json_t *json, const char *what);

/* @text without the white space at its ends, cut in place. */
char *text_trim(char *text);

/* A set of CPUs or task ids, sorted and without repeats. */
struct numbers {
	int *items;
	size_t count;
};

/* Adding leaves the set unsorted until numbers_sort(). */
void numbers_add(struct numbers *set, int value);
void numbers_sort(struct numbers *set);
bool numbers_contain(const struct numbers *set, int value);
void numbers_copy(struct numbers *to, const struct numbers *from);
void numbers_free(struct numbers *set);

#define AUTO_NUMBERS AUTO(numbers_free)

/* Adds a list such as "0-3,8" or "-1", and sorts. */
struct error *numbers_parse(const char *text, struct numbers *set);

/* Like numbers_parse(), from a JSON number, a string such as "0-3,8", or an array of either. */
struct error *numbers_from_json(const json_t *json, struct numbers *set);

/* The set as "0-3,8". The caller frees it. */
char *numbers_format(const struct numbers *set);
