#include "lib/request/steps_expect.h"

#include "lib/base/number.h"
#include "lib/base/suggest.h"
#include "lib/json/json_value.h"
#include "lib/json/keys.h"
#include "lib/json/schema.h"
#include "lib/record/sample_values.h"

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

static char *match(const struct path *path, const json_t *expected, const struct value *actual);

static char *match_members(const struct path *path, const json_t *expected,
			   const struct value *actual)
{
	const char *key;
	json_t *member;
	char *miss;

	json_object_foreach((json_t *)expected, key, member)
		if ((miss = match(&(struct path){ path, key }, member, value_member(actual, key))))
			return miss;
	return NULL;
}

static char *match_elements(const struct path *path, const json_t *expected,
			    const struct value *actual)
{
	size_t count = 0;
	char *miss;

	value_for_each(element, actual) {
		const json_t *wanted = json_array_get(expected, count);

		if (wanted && (miss = match(&(struct path){ path, NULL, count }, wanted, element)))
			return miss;
		count++;
	}
	return count == json_array_size(expected) ? NULL : describe_miss(path, expected, actual);
}

static char *match(const struct path *path, const json_t *expected, const struct value *actual)
{
	bool matches;

	if (json_is_object(expected) && !json_object_size(expected))
		return NULL;
	if (!actual)
		matches = json_is_null(expected);
	else if (is_range(expected))
		matches = is_in_range(expected, actual);
	else if (json_is_object(expected) && actual->kind == VALUE_OBJECT)
		return match_members(path, expected, actual);
	else if (json_is_array(expected) && actual->kind == VALUE_ARRAY)
		return match_elements(path, expected, actual);
	else
		matches = is_equal(expected, actual);
	return matches ? NULL : describe_miss(path, expected, actual);
}

char *expect_miss(const json_t *expected, const struct value *actual)
{
	return match(NULL, expected, actual);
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

/* clang-format off */
json_t *expect_record_keys(void)
{
	return schema_literal("{"
		"'step': " SCHEMA_INTEGER ", 'do': " SCHEMA_STRING ", 'tid': " SCHEMA_INTEGER ", "
		"'cpu': " SCHEMA_INTEGER ", 'ret': " SCHEMA_INTEGER ", 'errno': " SCHEMA_STRING ", "
		"'message': " SCHEMA_STRING ", 'hint': " SCHEMA_STRING ", "
		"'attr_size': " SCHEMA_INTEGER ", 'id': " SCHEMA_INT64 ", 'value': " SCHEMA_INT64 ", "
		"'revents': " SCHEMA_ARRAY(SCHEMA_STRING) ", 'records': " SCHEMA_INTEGER ", "
		"'status': " SCHEMA_INTEGER ", 'unmet': {'const': true}, 'page': {'type': 'object'}, "
		"'read': {'type': 'object', 'properties': {" SCHEMA_COUNTS "}, "
		"'additionalProperties': false}}");
}
/* clang-format on */

/* Unknown keys are refused, because a misspelt key that expects null would always match. */
static struct error *unknown_key(const char *typed, const json_t *keys)
{
	struct suggestion nearest = { .typed = typed };
	const json_t *schema;
	const char *key;

	json_object_foreach((json_t *)keys, key, schema)
		suggest_offer(&nearest, key);
	return suggest_hint(&nearest,
			    error_new(ERROR_REQUEST, "no step's record has \"%.64s\" there", typed),
			    "run the script without it, to see what the step prints");
}

/* @keys maps each key that @expected may have to its schema. Null allows any key. */
static struct error *vet(const json_t *expected, const json_t *keys)
{
	struct error *err = NULL;
	const char *key;
	json_t *member;

	if (is_range(expected))
		return vet_range(expected);
	for (size_t i = 0; !err && i < json_array_size(expected); i++)
		err = error_in_index(vet(json_array_get(expected, i), keys), i);
	json_object_foreach((json_t *)expected, key, member) {
		const json_t *schema = json_object_get(keys, key);

		if (err)
			break;
		schema = json_object_get(schema, "items") ?: schema;
		err = error_in_key(keys && !schema
					   ? unknown_key(key, keys)
					   : vet(member, json_object_get(schema, "properties")),
				   key);
	}
	return err;
}

struct error *expect_vet(const json_t *expected)
{
	AUTO_JSON json_t *keys = expect_record_keys();

	return vet(expected, keys);
}
