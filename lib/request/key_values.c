#include "lib/request/key_values.h"

#include <ctype.h>
#include <string.h>

#include "lib/base/number.h"
#include "lib/json/jsonw.h"
#include "lib/request/pairs.h"

#define PAGES_MAX (1 << 20)
#define LIST_MAX 4096

static struct error *above_zero(struct error *err, const json_t *value, const u64 *amount)
{
	return err || *amount ? err : json_expected(value, "more than 0");
}

struct error *key_count(const json_t *value, void *field)
{
	return above_zero(number_from_json(value, field), value, field);
}

struct error *key_pages(const json_t *value, void *field)
{
	struct error *err = key_count(value, field);
	u64 pages = *(u64 *)field;

	if (err)
		return err;
	if (pages > PAGES_MAX)
		return json_expected(value, "at most 1048576 pages");
	if (!(pages & (pages - 1)))
		return NULL;

	u64 lower = BIT(63 - __builtin_clzll(pages));

	return error_hint(json_expected(value, "a power of two"), "try %llu or %llu", lower,
			  2 * lower);
}

struct error *key_pages_argument(const char *argument, void *field)
{
	AUTO_JSON json_t *value = json_string_nocheck(argument);
	u64 number, pages = 1;

	if (number_parse(argument, &number))
		return key_pages(value, field);

	AUTO_ERROR struct error *not_a_size = number_from_json_size(value, &number);

	if (not_a_size || !number)
		return json_expected(value, "a number of pages, or a size such as 512K");
	while (pages <= PAGES_MAX && pages * sysconf(_SC_PAGESIZE) < number)
		pages *= 2;

	AUTO_JSON json_t *rounded = number_to_json(pages);

	return key_pages(rounded, field);
}

struct error *key_time(const json_t *value, void *field)
{
	return above_zero(number_from_json_time(value, field), value, field);
}

struct error *key_delay(const json_t *value, void *field)
{
	return number_from_json_time(value, field);
}

struct error *key_size(const json_t *value, void *field)
{
	return above_zero(number_from_json_size(value, field), value, field);
}

struct error *key_owned_text(const json_t *value, void *field)
{
	char **text = field;

	if (!json_string_length(value))
		return json_expected(value, "a string that is not empty");
	free(*text);
	*text = mem_strdup(json_string_value(value));
	return NULL;
}

struct error *key_ids(const json_t *value, void *field)
{
	return numbers_from_json(value, field);
}

struct error *key_task_argument(const char *argument, void *field)
{
	AUTO_FREE char *copy = mem_strdup(argument);
	char *list = text_trim(copy);

	if (!*list)
		return error_hint(error_new(ERROR_REQUEST, "the list is empty"),
				  "if it came from pgrep or pidof, that found no such process");
	if (isalpha((u8)*list))
		return error_hint(error_new(ERROR_REQUEST, "expected ids, not \"%.80s\"", list),
				  "for a program's name, write \"$(pgrep NAME)\"");

	/* Turn white space between two ids into a comma, unless a comma or dash is next to it. */
	for (char *gap = list; *(gap += strcspn(gap, " \t\r\n"));) {
		size_t length = strspn(gap, " \t\r\n");
		bool separates = !strchr(",-", gap[-1]) && !strchr(",-", gap[length]);

		memset(gap, ' ', length);
		*gap = separates ? ',' : ' ';
		gap += length;
	}

	AUTO_JSON json_t *value = json_string_nocheck(list);

	return key_ids(value, field);
}

/* An array of strings. Numbers are taken too, as in ["sleep", 1]. */
static struct error *add_words(struct strings *words, const json_t *array)
{
	for (size_t i = 0; i < json_array_size(array); i++) {
		const json_t *word = json_array_get(array, i);

		if (json_is_string(word))
			strings_add(words, mem_strdup(json_string_value(word)));
		else if (json_is_integer(word))
			strings_add(words, mem_printf("%lld", json_integer_value(word)));
		else
			return error_in_index(json_expected(word, "a string"), i);
	}
	return words->count ? NULL : error_new(ERROR_REQUEST, "the list is empty");
}

static struct error *add_between_commas(struct strings *list, const json_t *value)
{
	if (!json_string_length(value))
		return json_expected(value, "a path, or a list of paths");

	AUTO_FREE char *copy = mem_strdup(json_string_value(value));

	for (char *rest = copy; rest && list->count <= LIST_MAX;)
		strings_add(list, mem_strdup(strsep(&rest, ",")));
	return NULL;
}

struct error *key_list(const json_t *value, void *field)
{
	struct strings *list = field;
	struct error *err =
		json_is_array(value) ? add_words(list, value) : add_between_commas(list, value);

	if (!err && list->count > LIST_MAX)
		return error_hint(
			error_new(ERROR_REQUEST, "the list has more than %d items", LIST_MAX),
			"name fewer; a cgroup covers all those below it");
	return err;
}

struct error *key_tag_argument(const char *argument, void *field)
{
	json_t **tags = field;
	AUTO_FREE char *copy = mem_strdup(argument);
	char *value = copy, *key = strsep(&value, "=");

	if (!value || !*key)
		return error_new(ERROR_REQUEST, "expected KEY=VALUE, not \"%s\"", argument);
	*tags = *tags ? *tags : json_object();
	if (json_object_set_new(*tags, key, json_string(value)))
		return error_new(ERROR_REQUEST, "a tag must be UTF-8");
	return NULL;
}

/* Tags that the command line has set keep their values. */
struct error *key_tags(const json_t *value, void *field)
{
	json_t **tags = field;

	if (!json_is_object(value))
		return json_expected(value, "an object");
	*tags = *tags ? *tags : json_object();
	json_object_update_missing(*tags, (json_t *)value);
	return NULL;
}

struct error *key_command(const json_t *value, void *field)
{
	if (json_is_array(value))
		return add_words(field, value);
	return error_hint(
		json_expected(value, "an array"),
		"no shell splits it: write [\"ls\", \"-l\"], or [\"sh\", \"-c\", \"...\"]");
}

struct error *key_json(const json_t *value, void *field)
{
	json_t **json = field;

	json_decref(*json);
	*json = json_incref((json_t *)value);
	return NULL;
}

static void duplicate_strings(struct strings *list)
{
	struct strings shared = *list;

	*list = (struct strings){ 0 };
	for (size_t i = 0; i < shared.count; i++)
		strings_add(list, mem_strdup(shared.items[i]));
}

static void duplicate_numbers(struct numbers *set)
{
	struct numbers shared = *set;

	*set = (struct numbers){ 0 };
	numbers_copy(set, &shared);
}

static bool owns_json(const struct key *key)
{
	return key->parse == key_json || key->parse == key_tags || key->parse == pairs_parse_key;
}

void key_values_duplicate(const struct key *keys, void *base)
{
	for (const struct key *key = keys; key->name; key++) {
		void *field = (char *)base + key->offset;

		if (key->parse == key_owned_text && *(char **)field)
			*(char **)field = mem_strdup(*(char **)field);
		else if (key->parse == key_ids)
			duplicate_numbers(field);
		else if (key->parse == key_list || key->parse == key_command)
			duplicate_strings(field);
		else if (owns_json(key))
			*(json_t **)field = json_deep_copy(*(json_t **)field);
	}
}

void key_values_free(const struct key *keys, void *base)
{
	for (const struct key *key = keys; key->name; key++) {
		void *field = (char *)base + key->offset;

		if (key->parse == key_owned_text)
			free(TAKE(*(char **)field));
		else if (key->parse == key_ids)
			numbers_free(field);
		else if (key->parse == key_list || key->parse == key_command)
			strings_free(field);
		else if (owns_json(key))
			json_decref(TAKE(*(json_t **)field));
	}
}
