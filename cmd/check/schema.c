#include "cmd/check/schema.h"

#include <string.h>

#include "cmd/check/check.h"
#include "cmd/check/version.h"
#include "lib/abi/fields.h"
#include "lib/base/jsonw.h"
#include "lib/base/number.h"
#include "lib/base/suggest.h"
#include "request.h"

#define DEFAULT_TIMEOUT (30 * NS_PER_SECOND)
#define ERRNO_LIMIT 1024

struct key {
	const char *name;
	/* Checks @value and stores it in @field. */
	struct error *(*parse)(const json_t *value, void *field);
	size_t offset;
	const char *schema; /* members of its JSON Schema, with ' for " */
	const char *doc;
	const struct key *members; /* of an object, or of each object in an array */
};

static const struct key *find_key(const struct key *keys, const char *name)
{
	for (; keys->name; keys++)
		if (!strcmp(keys->name, name))
			return keys;
	return NULL;
}

static struct error *parse_key(const struct key *key, const json_t *value, void *base)
{
	return error_in_key(key->parse(value, (char *)base + key->offset), key->name);
}

/* @nearest may have been offered other names already. */
static struct error *unknown_key(const struct key *keys, struct suggestion *nearest)
{
	struct error *err = error_new(ERROR_REQUEST, "unknown key \"%s\"", nearest->typed);

	for (; keys->name; keys++)
		suggest_offer(nearest, keys->name);
	suggest_hint(nearest, err, "`perf2json schema check` lists the keys");
	return error_in_key(err, nearest->typed);
}

static struct error *parse_object(const struct key *keys, const json_t *object, void *base)
{
	const char *name;
	json_t *value;

	if (!json_is_object(object))
		return json_expected(object, "an object");
	json_object_foreach((json_t *)object, name, value) {
		const struct key *key = find_key(keys, name);
		struct error *err = key ? parse_key(key, value, base)
					: unknown_key(keys, &(struct suggestion){ .typed = name });

		if (err)
			return err;
	}
	return NULL;
}

static struct error *parse_any(const json_t *value, void *field)
{
	*(const json_t **)field = value;
	return NULL;
}

static struct error *parse_text(const json_t *value, void *field)
{
	const char *text = json_string_value(value);

	if (!text || !*text || strlen(text) != json_string_length(value))
		return json_expected(value, "some text");
	*(const char **)field = text;
	return NULL;
}

static struct error *parse_bit(const json_t *value, void *field)
{
	return number_from_json_bit(value, field);
}

static struct error *parse_names(const json_t *value, void *field)
{
	const char *name;
	json_t *item;
	size_t i;

	if (!json_is_array(value) && !json_is_string(value))
		return json_expected(value, "a name or an array of names");
	json_array_foreach(value, i, item) {
		struct error *err = parse_text(item, &name);

		if (err)
			return error_in_index(err, i);
	}
	return parse_any(value, field);
}

static struct error *parse_kernel(const json_t *value, void *field)
{
	if (!json_is_string(value) || !version_range_is_valid(json_string_value(value)))
		return json_expected(value, "a range such as \">=5.12\" or \">=6.1 <6.12\"");
	return parse_text(value, field);
}

static struct error *parse_paranoid(const json_t *value, void *field)
{
	if (!json_is_integer(value) &&
	    !(json_is_string(value) && version_range_is_valid(json_string_value(value))))
		return json_expected(value, "a level such as 2, or a range such as \"<=2\"");
	return parse_any(value, field);
}

static struct error *parse_errno(const json_t *value, void *field)
{
	struct suggestion nearest = { .typed = json_string_value(value) };

	(void)field;
	for (int code = 1; nearest.typed && code < ERRNO_LIMIT; code++) {
		if (!strcmp(error_code_name(code), nearest.typed))
			return NULL;
		suggest_offer(&nearest, error_code_name(code));
	}
	return suggest_hint(&nearest, json_expected(value, "the name of an errno"),
			    "write it as in C, such as \"EINVAL\"");
}

static struct error *parse_user(const json_t *value, void *field)
{
	const char *name = NULL;
	u64 uid = 0;
	bool is_uid = json_is_number(value);
	struct error *err = is_uid ? number_from_json(value, &uid) : parse_text(value, &name);

	if (!err)
		*(char **)field = is_uid ? mem_printf("%llu", uid) : mem_strdup(name);
	return err;
}

static struct error *parse_timeout(const json_t *value, void *field)
{
	struct error *err = number_from_json_time(value, field);

	return err || *(u64 *)field ? err : json_expected(value, "a time above zero");
}

static struct error *parse_status(const json_t *value, void *field)
{
	s64 status = 0;
	struct error *err = number_from_json_signed(value, 0, 255, &status);

	*(int *)field = (int)status;
	return err;
}

#define TEXT "'type': 'string', 'minLength': 1"
#define NAMES "'type': ['string', 'array'], 'items': {" TEXT "}"
#define BOOLEAN "'type': 'boolean'"
#define REQUIRES(member) offsetof(struct requirements, member)
#define EXPECT(member) offsetof(struct expectation, member)
#define CHECK(member) offsetof(struct check, member)

static const struct key requires_keys[] = {
	{ "root", parse_bit, REQUIRES(root), BOOLEAN, "Run only as root." },
	{ "kernel", parse_kernel, REQUIRES(kernel), TEXT,
	  "Kernel versions to run on, such as \">=5.12\" or \">=6.1 <6.12\"." },
	{ "arch", parse_names, REQUIRES(arch), NAMES,
	  "Architectures to run on, as uname -m names them." },
	{ "events", parse_names, REQUIRES(events), NAMES, "Events that must all open here." },
	{ "paranoid", parse_paranoid, REQUIRES(paranoid), "'type': ['integer', 'string']",
	  "The level of perf_event_paranoid, or a range such as \"<=2\"." },
	{ NULL }
};

static const struct key error_keys[] = {
	{ "stage", parse_text, 0, TEXT, "The step that fails: request, open, mmap, filter, ..." },
	{ "errno", parse_errno, 0, TEXT, "Its errno, by name." },
	{ NULL }
};

static struct error *parse_error(const json_t *value, void *field)
{
	const char *unused;
	struct error *err = parse_object(error_keys, value, &unused);

	if (!err && !json_object_size(value))
		err = error_hint(error_new(ERROR_REQUEST, "this would accept any error at all"),
				 "give \"stage\", \"errno\" or both");
	return err ? err : parse_any(value, field);
}

static const struct key expectation_keys[] = {
	{ "that", parse_text, EXPECT(that), TEXT, "What is expected, in words." },
	{ "jq", parse_text, EXPECT(jq), TEXT,
	  "A jq filter. It gets the array of all lines, and must give one value." },
	{ "equals", parse_any, EXPECT(equals), "'default': true",
	  "The value that the filter must give." },
	{ "error", parse_error, EXPECT(error), "'type': 'object', 'minProperties': 1",
	  "A refusal that the run must meet, in place of a filter.", error_keys },
	{ NULL }
};

static struct error *parse_expectation(const json_t *value, struct expectation *expect)
{
	struct error *err = parse_object(expectation_keys, value, expect);

	if (err)
		return err;
	if (!expect->jq && !expect->error)
		return error_new(ERROR_REQUEST, "an expectation needs \"jq\" or \"error\"");
	if (expect->error && (expect->jq || expect->equals))
		return error_hint(error_new(ERROR_REQUEST, "\"error\" does not go with \"%s\"",
					    expect->jq ? "jq" : "equals"),
				  "make them two expectations");
	return NULL;
}

static struct error *parse_expect(const json_t *value, void *field)
{
	struct check *check = field;
	json_t *item;
	size_t i;

	if (!json_is_array(value))
		return json_expected(value, "an array of expectations");
	json_array_foreach(value, i, item) {
		struct error *err =
			parse_expectation(item, MEM_PUSH(check->expect, check->expect_count));

		if (err)
			return error_in_index(err, i);
	}
	return NULL;
}

static struct error *parse_requires(const json_t *value, void *field)
{
	return parse_object(requires_keys, value, field);
}

static const struct key check_keys[] = {
	{ "title", parse_text, CHECK(title), TEXT, "The behaviour that the check pins down." },
	{ "requires", parse_requires, CHECK(requires), "'type': 'object'",
	  "What the machine must have, or else the check is skipped.", requires_keys },
	{ "expect", parse_expect, 0, "'type': 'array', 'minItems': 1",
	  "What must be true of the run. Each is one test point.", expectation_keys },
	{ "user", parse_user, CHECK(user), "'type': ['string', 'integer']",
	  "Run as this user, by name or uid." },
	{ "timeout", parse_timeout, CHECK(timeout),
	  "'type': ['string', 'number'], 'default': '30s'",
	  "Fail if the run takes longer than this." },
	{ "status", parse_status, CHECK(status),
	  "'type': 'integer', 'minimum': 0, 'maximum': 255, 'default': 0",
	  "The status that the command must end with." },
	{ "allow_loss", parse_bit, CHECK(allow_loss), BOOLEAN ", 'default': false",
	  "Do not fail because records were lost or undecodable." },
	{ NULL }
};

/* Whether the name in @nearest is a key of the request in @document. If not, all were offered. */
static bool is_request_key(const json_t *document, struct suggestion *nearest)
{
	bool is_bare_attr = !json_object_get(document, "event") &&
			    !json_object_get(document, "events") &&
			    !json_object_get(document, "attr");

	if (!strcmp(nearest->typed, "events") || options_find_key(nearest->typed) ||
	    attr_field_find(nearest->typed))
		return true;
	for (size_t i = 0; i < event_key_count; i++) {
		if (!strcmp(nearest->typed, event_keys[i].name))
			return true;
		suggest_offer(nearest, event_keys[i].name);
	}
	suggest_offer(nearest, "events");
	for (size_t i = 0; i < option_row_count; i++)
		if (option_rows[i].key)
			suggest_offer(nearest, option_rows[i].key);
	for (size_t i = 0; is_bare_attr && i < attr_field_count; i++)
		suggest_offer(nearest, attr_fields[i].name);
	return false;
}

/* The run vets its request too, but could not suggest a check's key for a misspelt one. */
static struct error *vet_request_key(const json_t *document, const char *name)
{
	struct suggestion nearest = { .typed = name };
	struct error *err;

	if (!is_request_key(document, &nearest))
		return unknown_key(check_keys, &nearest);
	if (strcmp(name, "output") && strcmp(name, "append") && strcmp(name, "text"))
		return NULL;
	err = error_new(ERROR_REQUEST, "a check reads its own lines, so it takes no \"%s\"", name);
	return error_in_key(err, name);
}

struct error *check_parse(struct check *check, const json_t *document)
{
	const char *name;
	json_t *value;

	*check = (struct check){ .timeout = DEFAULT_TIMEOUT, .request = json_object() };
	if (!json_is_object(document))
		return json_expected(document, "a check, which is an object");
	json_object_foreach((json_t *)document, name, value) {
		const struct key *key = find_key(check_keys, name);
		struct error *err =
			key ? parse_key(key, value, check) : vet_request_key(document, name);

		if (err)
			return err;
		if (!key)
			json_object_set(check->request, name, value);
	}
	return NULL;
}

void check_free(struct check *check)
{
	free(check->user);
	free(check->expect);
	json_decref(check->request);
}

static json_t *describe_keys(const struct key *keys);

static json_t *describe_key(const struct key *key)
{
	AUTO_FREE char *text = mem_printf("{%s}", key->schema);
	json_t *schema, *object;

	for (char *quote = text; (quote = strchr(quote, '\''));)
		*quote = '"';
	object = schema = json_loads(text, 0, NULL);
	json_object_set_new(schema, "description", json_string(key->doc));
	if (!key->members)
		return schema;
	if (key->parse == parse_expect) {
		object = json_pack("{ss s[{s[s]}{s[s]}]}", "type", "object", "oneOf", "required",
				   "jq", "required", "error");
		json_object_set_new(schema, "items", object);
	}
	json_object_set_new(object, "properties", describe_keys(key->members));
	json_object_set_new(object, "additionalProperties", json_false());
	return schema;
}

static json_t *describe_keys(const struct key *keys)
{
	json_t *properties = json_object();

	for (; keys->name; keys++)
		json_object_set_new(properties, keys->name, describe_key(keys));
	return properties;
}

json_t *check_schema_properties(void)
{
	return describe_keys(check_keys);
}
