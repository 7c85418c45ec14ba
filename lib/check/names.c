#include "lib/check/names.h"

#include <string.h>

/* The most bytes of a matrix value that a test point's name quotes. */
#define VALUE_MAX 80

/* Matrix values that set a title, a requirement or an expectation are left out of the name. */
static bool is_about_the_run(const char *pointer)
{
	return !matrix_pointer_enters(pointer, "title") &&
	       !matrix_pointer_enters(pointer, "requires") && !strstr(pointer, "/expect") &&
	       strcmp(strrchr(pointer, '/'), "/that");
}

static char *list_values(const json_t *values, bool all)
{
	const char *pointer;
	char *list = NULL;
	json_t *value;

	json_object_foreach((json_t *)values, pointer, value) {
		AUTO_FREE char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
		int length = text ? (int)strnlen(text, VALUE_MAX) : 0;

		while (length && (text[length] & 0xc0) == 0x80) /* cut between characters */
			length--;
		if (text && (all || is_about_the_run(pointer)))
			mem_append(&list, "%s%s=%.*s%s", list ? " " : "", pointer, length, text,
				   text[length] ? "..." : "");
	}
	return list;
}

char *name_variant(const struct variant *variant, const char *path)
{
	const char *title = json_string_value(json_object_get(variant->document, "title"));
	bool has_own_title = json_object_get(variant->values, "/title");
	AUTO_FREE char *values = NULL;

	if (!title || !*title)
		title = path;
	if (!has_own_title || !variant->is_alone)
		values = list_values(variant->values, false);
	if (!has_own_title && !values)
		values = list_values(variant->values, true);
	return values ? mem_printf("%s [%s]", title, values) : mem_strdup(title);
}

char *name_step(const struct expectation *expect)
{
	const char *verb = json_string_value(json_object_get(expect->step, "do"));

	return mem_printf("%s (%s)", expect->step_number, verb ?: "?");
}

char *name_expectation(const struct expectation *expect)
{
	if (expect->that || !expect->step)
		return mem_strdup(expect->that ?: expect->jq ?: "it is refused");

	AUTO_FREE char *step = name_step(expect);

	return mem_printf("step %s", step);
}
