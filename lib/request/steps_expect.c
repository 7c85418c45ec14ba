#include "lib/request/steps_expect.h"

#include "lib/base/number.h"
#include "lib/base/suggest.h"
#include "lib/json/json_value.h"
#include "lib/json/keys.h"
#include "lib/request/steps_record.h"

#define ERRNO_LIMIT 1024

/* Holds every 64-bit integer exactly, on the machines that perf2json runs on. */
typedef long double exact;

/* jq rounds large integers and --int64 quotes them, so a bound may be a string. */
static bool expected_number(const json_t *json, exact *number)
{
	const char *text = json_string_value(json);
	u64 size;

	if (json_is_number(json))
		*number = json_is_real(json) ? (exact)json_real_value(json)
					     : json_integer_value(json);
	else if (text && number_parse(text + (*text == '-'), &size))
		*number = *text == '-' ? -(exact)size : size;
	else
		return false;
	return true;
}

static exact actual_number(const struct value *value)
{
	return value_is_negative(value) ? (exact)(s64)value->number : value->number;
}

static bool is_range(const json_t *json)
{
	size_t bounds = !!json_object_get(json, "min") + !!json_object_get(json, "max");

	return bounds && bounds == json_object_size(json);
}

/* The array of {"one_of": [...]}, or null. */
static const json_t *choices_of(const json_t *json)
{
	return json_object_size(json) == 1 ? json_object_get(json, "one_of") : NULL;
}

static bool is_in_range(const json_t *range, const struct value *actual)
{
	const json_t *min = json_object_get(range, "min"), *max = json_object_get(range, "max");
	exact bound;

	return value_is_integer(actual) &&
	       (!min || (expected_number(min, &bound) && actual_number(actual) >= bound)) &&
	       (!max || (expected_number(max, &bound) && actual_number(actual) <= bound));
}

static bool is_equal(const json_t *expected, const struct value *actual)
{
	bool may_be_quoted = actual->kind == VALUE_U64 || actual->kind == VALUE_S64;
	exact number;

	if (actual->kind == VALUE_BOOL)
		return json_is_boolean(expected) && json_is_true(expected) == !!actual->number;
	if (actual->kind == VALUE_TEXT)
		return json_is_string(expected) &&
		       json_string_length(expected) == actual->bytes.size &&
		       !memcmp(json_string_value(expected), actual->bytes.data, actual->bytes.size);
	return value_is_integer(actual) && (may_be_quoted || json_is_number(expected)) &&
	       expected_number(expected, &number) && number == actual_number(actual);
}

/* The path to a value in the record, as a list from the innermost key or index outwards. */
struct path {
	const struct path *outer;
	const char *key;
	size_t index;
};

static void write_path(struct buffer *w, const struct path *path)
{
	if (path->outer)
		write_path(w, path->outer);
	if (path->key)
		buffer_printf(w, "%s%s", path->outer ? "." : "", path->key);
	else
		buffer_printf(w, "[%zu]", path->index);
}

/*
 * Builds "PATH is ACTUAL, but the step expects EXPECTED". The JSON writer ends each value with a
 * comma: the first is part of the sentence, and the last is removed.
 */
static char *describe_miss(const struct path *path, const json_t *expected,
			   const struct value *actual)
{
	struct buffer w = { 0 };

	if (path)
		write_path(&w, path);
	buffer_puts(&w, path ? " is " : "the record is ");
	if (actual)
		json_write_value(&w, actual, &(struct json_style){ 0 });
	else
		buffer_literal(&w, "absent,");
	buffer_literal(&w, " but the step expects ");
	jsonw_value(&w, expected);
	w.pos--;
	return buffer_take_string(&w);
}

static bool match(const struct path *path, const json_t *expected, const struct value *actual,
		  char **miss);

static bool match_members(const struct path *path, const json_t *expected,
			  const struct value *actual, char **miss)
{
	const char *key;
	json_t *member;

	json_object_foreach((json_t *)expected, key, member)
		if (!match(&(struct path){ path, key }, member, value_member(actual, key), miss))
			return false;
	return true;
}

static bool match_elements(const struct path *path, const json_t *expected,
			   const struct value *actual, char **miss)
{
	size_t count = 0;

	value_for_each(element, actual) {
		const json_t *wanted = json_array_get(expected, count);

		if (wanted && !match(&(struct path){ path, NULL, count }, wanted, element, miss))
			return false;
		count++;
	}
	return count == json_array_size(expected);
}

static bool matches_one_of(const json_t *choices, const struct value *actual)
{
	for (size_t i = 0; i < json_array_size(choices); i++)
		if (expect_matches(json_array_get(choices, i), actual))
			return true;
	return false;
}

/* Unless @miss is null, the innermost difference is described in *@miss. */
static bool match(const struct path *path, const json_t *expected, const struct value *actual,
		  char **miss)
{
	bool matches;

	if (json_is_object(expected) && !json_object_size(expected))
		return true;
	if (choices_of(expected))
		matches = matches_one_of(choices_of(expected), actual);
	else if (!actual)
		matches = json_is_null(expected);
	else if (is_range(expected))
		matches = is_in_range(expected, actual);
	else if (json_is_object(expected) && actual->kind == VALUE_OBJECT)
		matches = match_members(path, expected, actual, miss);
	else if (json_is_array(expected) && actual->kind == VALUE_ARRAY)
		matches = match_elements(path, expected, actual, miss);
	else
		matches = is_equal(expected, actual);
	if (!matches && miss && !*miss)
		*miss = describe_miss(path, expected, actual);
	return matches;
}

bool expect_matches(const json_t *expected, const struct value *actual)
{
	return match(NULL, expected, actual, NULL);
}

char *expect_miss(const json_t *expected, const struct value *actual)
{
	char *miss = NULL;

	match(NULL, expected, actual, &miss);
	return miss;
}

static bool matches_any_value(const json_t *expected)
{
	const json_t *choices = choices_of(expected);

	for (size_t i = 0; i < json_array_size(choices); i++)
		if (matches_any_value(json_array_get(choices, i)))
			return true;
	return json_is_object(expected) && !json_object_size(expected);
}

bool expect_is_empty(const json_t *expected)
{
	const json_t *choices = choices_of(expected), *member;
	const char *key;

	for (size_t i = 0; i < json_array_size(choices); i++)
		if (expect_is_empty(json_array_get(choices, i)))
			return true;
	json_object_foreach((json_t *)expected, key, member)
		if (!matches_any_value(member))
			return false;
	return json_is_object(expected);
}

struct error *expect_vet_errno(const json_t *expected)
{
	struct suggestion nearest = { .typed = json_string_value(expected) };

	for (int code = 1; nearest.typed && code < ERRNO_LIMIT; code++) {
		if (!strcmp(error_code_name(code), nearest.typed))
			return NULL;
		suggest_offer(&nearest, error_code_name(code));
	}
	return suggest_hint(&nearest, json_expected(expected, "the name of an errno"),
			    "write it as in C, such as \"EINVAL\"");
}

static struct error *vet_range(const json_t *range)
{
	static const char *const keys[] = { "min", "max" };
	exact bounds[2] = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		const json_t *bound = json_object_get(range, keys[i]);

		if (bound && !expected_number(bound, &bounds[i]))
			return error_in_key(json_expected(bound, "a number"), keys[i]);
	}
	if (json_object_size(range) < 2 || bounds[0] <= bounds[1])
		return NULL;
	return error_hint(error_new(ERROR_REQUEST, "min is above max, so no number could match"),
			  "swap them");
}

static struct error *vet(const json_t *expected, const json_t *schema, const char *key);

static struct error *vet_each(const json_t *list, const json_t *schema, const char *key)
{
	struct error *err = NULL;

	for (size_t i = 0; !err && i < json_array_size(list); i++)
		err = error_in_index(vet(json_array_get(list, i), schema, key), i);
	return err;
}

/* Unknown keys are refused, because a misspelt key that expects null would always match. */
static struct error *unknown_key(const char *typed, const json_t *members)
{
	struct suggestion nearest = { .typed = typed };
	const json_t *schema;
	const char *key;

	json_object_foreach((json_t *)members, key, schema)
		suggest_offer(&nearest, key);
	suggest_offer(&nearest, "one_of");
	return suggest_hint(
		&nearest,
		error_new(ERROR_REQUEST, "this step gives no \"%.64s\" to match there", typed),
		"run the script without it, to see what the step prints");
}

static struct error *vet_members(const json_t *expected, const json_t *members)
{
	const json_t *member;
	const char *key;

	if (!json_is_object(expected))
		return json_expected(expected, "an object");
	json_object_foreach((json_t *)expected, key, member) {
		const json_t *schema = json_object_get(members, key);
		struct error *err = schema ? vet(member, schema, key) : unknown_key(key, members);

		if (err)
			return error_in_key(err, key);
	}
	return NULL;
}

static struct error *vet_name(const json_t *expected, const json_t *names)
{
	struct suggestion nearest = { .typed = json_string_value(expected) };

	for (size_t i = 0; nearest.typed && i < json_array_size(names); i++) {
		if (json_equal(expected, json_array_get(names, i)))
			return NULL;
		suggest_offer(&nearest, json_string_value(json_array_get(names, i)));
	}
	return suggest_hint(&nearest, json_expected(expected, "a name that the step can print"),
			    "`perf2json schema output` lists the names");
}

/* Only a 64-bit number may be written as a string. */
static struct error *vet_number(const json_t *expected, bool is_64_bit)
{
	exact number;

	if (is_range(expected))
		return vet_range(expected);
	if (json_is_object(expected))
		return error_hint(json_expected(expected, "a number"),
				  "a range has only the keys \"min\" and \"max\", and a choice "
				  "only \"one_of\"");
	if ((!is_64_bit && !json_is_number(expected)) || !expected_number(expected, &number) ||
	    (json_is_real(expected) && number > -0x1p63L && number < 0x1p63L &&
	     number != (s64)number))
		return json_expected(expected, "a whole number");
	return NULL;
}

/* Refuses what no value of @schema could match. The value is the member @key, or is inside it. */
static struct error *vet(const json_t *expected, const json_t *schema, const char *key)
{
	const char *type = json_string_value(json_object_get(schema, "type")) ?: "";
	const json_t *choices = choices_of(expected);

	if (choices && !json_array_size(choices))
		return error_in_key(json_expected(choices, "an array that is not empty"), "one_of");
	if (choices)
		return error_in_key(vet_each(choices, schema, key), "one_of");
	if ((json_is_null(expected) && *key) || matches_any_value(expected))
		return NULL;
	if (!strcmp(type, "object"))
		return vet_members(expected, json_object_get(schema, "properties"));
	if (!strcmp(type, "array"))
		return json_is_array(expected)
			       ? vet_each(expected, json_object_get(schema, "items"), key)
			       : json_expected(expected, "an array");
	if (!strcmp(key, "errno"))
		return expect_vet_errno(expected);
	if (json_object_get(schema, "enum"))
		return vet_name(expected, json_object_get(schema, "enum"));
	if (!strcmp(type, "string"))
		return json_is_string(expected) ? NULL : json_expected(expected, "a string");
	if (!strcmp(type, "boolean"))
		return json_is_boolean(expected) ? NULL : json_expected(expected, "true or false");
	return vet_number(expected, json_object_get(schema, "$ref"));
}

struct error *expect_vet(const json_t *expected, enum step_id id)
{
	AUTO_JSON json_t *schema = step_record_schema(id);

	/* "unmet" is the outcome of the match, and so is not there to be matched. */
	json_object_del(json_object_get(schema, "properties"), "unmet");
	return vet(expected, schema, "");
}

static json_t *member_schema(const json_t *schema, const char *key)
{
	return json_object_get(json_object_get(schema, "properties"), key);
}

struct error *expect_vet_until(const json_t *until, enum step_id id)
{
	/* perf2json adds these keys to the line, after the runner has matched "until". */
	static const char *const added[] = { "step", "inner", "round",	 "do",	 "in",	 "tid",
					     "cpu",  "copy",  "message", "hint", "unmet" };
	AUTO_JSON json_t *schema = step_record_schema(id);
	json_t *member =
		json_object_get(member_schema(member_schema(schema, "read"), "values"), "items");

	for (size_t i = 0; i < ARRAY_SIZE(added); i++)
		json_object_del(json_object_get(schema, "properties"), added[i]);
	json_object_del(json_object_get(member, "properties"), "event");
	return vet(until, schema, "");
}
