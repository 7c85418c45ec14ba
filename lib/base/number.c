#include "lib/base/number.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <string.h>

#define NUMBERS_MAX 65536

char *text_trim(char *text)
{
	size_t length;

	while (isspace((u8)*text))
		text++;
	for (length = strlen(text); length && isspace((u8)text[length - 1]); length--)
		text[length - 1] = '\0';
	return text;
}

bool number_parse(const char *text, u64 *value)
{
	char *end;

	text += strspn(text, " \t");
	if (!isdigit((u8)*text))
		return false;
	errno = 0;
	*value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	return !errno && !end[strspn(end, " \t\r\n")];
}

struct error *json_expected(const json_t *json, const char *what)
{
	static const char *const kinds[] = {
		[JSON_OBJECT] = "an object", [JSON_ARRAY] = "an array", [JSON_STRING] = "a string",
		[JSON_INTEGER] = "a number", [JSON_REAL] = "a number",	[JSON_TRUE] = "true",
		[JSON_FALSE] = "false",	     [JSON_NULL] = "null",
	};

	if (json_is_string(json))
		return error_new(ERROR_REQUEST, "expected %s, not \"%.80s\"", what,
				 json_string_value(json));
	if (json_is_number(json))
		return error_new(ERROR_REQUEST, "expected %s, not %.17g", what,
				 json_number_value(json));
	return error_new(ERROR_REQUEST, "expected %s, not %s", what, kinds[json_typeof(json)]);
}

/* Splits an integer in any of its spellings into sign and magnitude. */
static struct error *read_integer(const json_t *json, bool *negative, u64 *magnitude)
{
	if (json_is_string(json)) {
		const char *text = json_string_value(json);

		text += strspn(text, " \t");
		*negative = *text == '-';
		if (number_parse(text + *negative, magnitude))
			return NULL;
		return json_expected(json, "a decimal or 0x integer of at most 64 bits");
	}
	if (!json_is_number(json))
		return json_expected(json, "an integer");

	double real = json_number_value(json);
	s64 exact = json_integer_value(json);

	*negative = real < 0;
	real = *negative ? -real : real;
	*magnitude = *negative ? -(u64)exact : (u64)exact;
	if (json_is_real(json) ? real >= (double)NUMBER_EXACT_MAX : *magnitude > NUMBER_EXACT_MAX)
		return error_hint(error_new(ERROR_REQUEST, "a bare number above 2^53 may have been "
							   "rounded by jq or JavaScript"),
				  "quote it, as a decimal or 0x string");
	*magnitude = (u64)real;
	return (double)*magnitude == real ? NULL : json_expected(json, "a whole number");
}

struct error *number_from_json(const json_t *json, u64 *value)
{
	bool negative = false;
	struct error *err = read_integer(json, &negative, value);

	if (!err && negative && *value)
		return json_expected(json, "a number that is not negative");
	return err;
}

struct error *number_from_json_signed(const json_t *json, s64 min, s64 max, s64 *value)
{
	bool negative = false;
	u64 magnitude = 0;
	struct error *err = read_integer(json, &negative, &magnitude);

	if (err)
		return err;
	*value = (s64)(negative ? -magnitude : magnitude);
	if (magnitude <= LLONG_MAX && *value >= min && *value <= max)
		return NULL;

	AUTO_FREE char *range = mem_printf("a number from %lld to %lld", min, max);

	return json_expected(json, range);
}

struct error *number_from_json_bit(const json_t *json, bool *value)
{
	const char *text = json_is_string(json) ? json_string_value(json) : "";
	u64 number = 0;

	*value = json_is_true(json) || !strcasecmp(text, "true");
	if (*value || json_is_false(json) || !strcasecmp(text, "false"))
		return NULL;

	AUTO_ERROR struct error *err = number_from_json(json, &number);

	*value = number;
	return err || number > 1 ? json_expected(json, "true, false, 1 or 0") : NULL;
}

struct unit {
	const char *suffix;
	double factor;
};

/* A number with one of @units after it. The first unit is the one of a bare number. */
static bool read_quantity(const json_t *json, const struct unit *units, u64 *value)
{
	AUTO_FREE char *copy = mem_strdup(json_is_string(json) ? json_string_value(json) : "");
	char *suffix = text_trim(copy);
	double amount = json_number_value(json);

	if (isdigit((u8)*suffix) || *suffix == '.')
		amount = strtod(suffix, &suffix);
	else if (!json_is_number(json))
		return false;
	suffix = text_trim(suffix);
	while (units->suffix && strcasecmp(units->suffix, suffix))
		units++;
	amount *= units->factor;
	if (!units->suffix || amount < 0 || amount > (double)BIT(62))
		return false;
	*value = (u64)amount + (amount - (double)(u64)amount >= 0.5);
	return true;
}

struct error *number_from_json_time(const json_t *json, u64 *ns)
{
	static const struct unit units[] = {
		{ "", 1e9 },   { "ns", 1 },	{ "us", 1e3 },	 { "ms", 1e6 }, { "s", 1e9 },
		{ "m", 60e9 }, { "min", 60e9 }, { "h", 3600e9 }, { NULL, 0 },
	};

	if (read_quantity(json, units, ns))
		return NULL;
	return json_expected(json, "a time such as 500ms, 2s or 1m");
}

struct error *number_from_json_size(const json_t *json, u64 *bytes)
{
	static const struct unit units[] = {
		{ "", 1 },	   { "B", 1 },	     { "K", 0x1p10 },	{ "KB", 0x1p10 },
		{ "KiB", 0x1p10 }, { "M", 0x1p20 },  { "MB", 0x1p20 },	{ "MiB", 0x1p20 },
		{ "G", 0x1p30 },   { "GB", 0x1p30 }, { "GiB", 0x1p30 }, { NULL, 0 },
	};

	if (read_quantity(json, units, bytes))
		return NULL;
	return json_expected(json, "a size such as 64K, 256M or 1G");
}

json_t *number_to_json(u64 value)
{
	return value <= NUMBER_EXACT_MAX ? json_integer((s64)value) : json_sprintf("0x%llx", value);
}

void numbers_add(struct numbers *set, int value)
{
	*MEM_PUSH(set->items, set->count) = value;
}

static int compare_numbers(const void *a, const void *b)
{
	return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

void numbers_sort(struct numbers *set)
{
	size_t kept = 1;

	if (!set->count)
		return;
	qsort(set->items, set->count, sizeof(int), compare_numbers);
	for (size_t i = 1; i < set->count; i++)
		if (set->items[i] != set->items[kept - 1])
			set->items[kept++] = set->items[i];
	set->count = kept;
}

bool numbers_contain(const struct numbers *set, int value)
{
	return set->count && bsearch(&value, set->items, set->count, sizeof(int), compare_numbers);
}

void numbers_copy(struct numbers *to, const struct numbers *from)
{
	for (size_t i = 0; i < from->count; i++)
		numbers_add(to, from->items[i]);
}

void numbers_free(struct numbers *set)
{
	free(set->items);
	*set = (struct numbers){ 0 };
}

static struct error *add_range(struct numbers *set, s64 first, s64 last)
{
	if (set->count + (last - first) >= NUMBERS_MAX)
		return error_new(ERROR_REQUEST, "a list holds at most %d numbers", NUMBERS_MAX);
	while (first <= last)
		numbers_add(set, (int)first++);
	return NULL;
}

static bool parse_range(char *item, s64 *first, s64 *last)
{
	u64 low, high;

	*first = *last = -1;
	if (!strcmp(item, "-1"))
		return true;
	if (!number_parse(strsep(&item, "-"), &low))
		return false;
	high = low;
	if ((item && !number_parse(item, &high)) || high < low || high > INT_MAX)
		return false;
	*first = (s64)low;
	*last = (s64)high;
	return true;
}

static struct error *add_list(const char *text, struct numbers *set)
{
	AUTO_FREE char *copy = mem_strdup(text);
	struct error *err = NULL;
	s64 first, last;

	for (char *rest = copy; rest && !err;) {
		if (!parse_range(text_trim(strsep(&rest, ",")), &first, &last))
			return error_new(ERROR_REQUEST,
					 "expected a list such as 1,2 or 0-3, not \"%.80s\"", text);
		err = add_range(set, first, last);
	}
	return err;
}

struct error *numbers_parse(const char *text, struct numbers *set)
{
	struct error *err = add_list(text, set);

	numbers_sort(set);
	return err;
}

static struct error *add_json(const json_t *json, struct numbers *set)
{
	s64 value = 0;

	if (json_is_string(json))
		return add_list(json_string_value(json), set);

	struct error *err = number_from_json_signed(json, -1, INT_MAX, &value);

	return err ? err : add_range(set, value, value);
}

struct error *numbers_from_json(const json_t *json, struct numbers *set)
{
	struct error *err = NULL;

	if (!json_is_array(json))
		err = add_json(json, set);
	else if (!json_array_size(json))
		err = error_new(ERROR_REQUEST, "the list is empty");
	for (size_t i = 0; !err && i < json_array_size(json); i++)
		err = error_in_index(add_json(json_array_get(json, i), set), i);
	numbers_sort(set);
	return err;
}

char *numbers_format(const struct numbers *set)
{
	char *text = mem_strdup("");

	for (size_t first = 0, last; first < set->count; first = last + 1) {
		for (last = first; last + 1 < set->count; last++)
			if (set->items[last + 1] != set->items[last] + 1)
				break;
		mem_append(&text, "%s%d", first ? "," : "", set->items[first]);
		if (last > first)
			mem_append(&text, "-%d", set->items[last]);
	}
	return text;
}
