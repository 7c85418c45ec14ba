#include "lib/request/percentiles.h"

#include <stdio.h>
#include <string.h>

#include "lib/base/number.h"

#define PARTS_PER_PERCENT (PERCENTILE_WHOLE / 100.0)

static struct error *add_number(struct percentiles *list, double percent)
{
	if (!(percent >= 0 && percent <= 100))
		return error_new(ERROR_REQUEST, "%g is not from 0 to 100", percent);
	if (list->count == PERCENTILES_MAX)
		return error_new(ERROR_REQUEST, "the limit is %d percentiles", PERCENTILES_MAX);

	struct percentile *added = &list->items[list->count];

	added->parts = (u32)(percent * PARTS_PER_PERCENT + 0.5);
	snprintf(added->key, sizeof(added->key), "p%.9g", added->parts / PARTS_PER_PERCENT);
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i].parts == added->parts)
			return error_new(ERROR_REQUEST, "%s is named twice", added->key);
	list->count++;
	return NULL;
}

/* Each word is a number, which may be written as its key is, "p99", or as "99%". */
static struct error *add_words(struct percentiles *list, const char *text)
{
	AUTO_FREE char *copy = mem_strdup(text);
	struct error *err = NULL;

	for (char *rest = copy, *end; rest && !err;) {
		const char *word = text_trim(strsep(&rest, ",")), *digits = word + (*word == 'p');
		double percent = strtod(digits, &end);

		if (end == digits || end[*end == '%'])
			return error_hint(error_new(ERROR_REQUEST, "\"%s\" is not a number", word),
					  "write them with commas between, as in 50,99.9");
		err = add_number(list, percent);
	}
	return err;
}

static struct error *add_value(struct percentiles *list, const json_t *json)
{
	if (json_is_number(json))
		return add_number(list, json_number_value(json));
	if (json_is_string(json))
		return add_words(list, json_string_value(json));
	return json_expected(json, "numbers from 0 to 100");
}

struct error *percentiles_parse(struct percentiles *list, const json_t *json)
{
	list->count = 0;

	struct error *err = json && !json_is_array(json) ? add_value(list, json) : NULL;

	for (size_t i = 0; !err && i < json_array_size(json); i++)
		err = add_value(list, json_array_get(json, i));
	return err;
}
