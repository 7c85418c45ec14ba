#include "lib/check/schema.h"

#include <string.h>

#include "lib/base/number.h"
#include "lib/base/suggest.h"
#include "lib/check/check.h"
#include "lib/check/version.h"
#include "lib/json/jsonw.h"
#include "lib/json/keys.h"
#include "lib/request/check_file.h"
#include "lib/request/steps_expect.h"
#include "request.h"

#define DEFAULT_TIMEOUT (30 * NS_PER_SECOND)
#define KEYS_HINT "`perf2json schema check` lists the keys"

static struct error *parse_names(const json_t *value, void *field)
{
	const char *name;
	json_t *item;
	size_t i;

	if (!json_is_array(value) && !json_is_string(value))
		return json_expected(value, "a name or an array of names");
	json_array_foreach(value, i, item) {
		struct error *err = key_text(item, &name);

		if (err)
			return error_in_index(err, i);
	}
	return key_any(value, field);
}

static struct error *parse_kernel(const json_t *value, void *field)
{
	if (!json_is_string(value) || !version_range_is_valid(json_string_value(value)))
		return json_expected(value, "a range such as \">=5.12\" or \">=6.1 <6.12\"");
	return key_text(value, field);
}

static struct error *parse_level(const json_t *value, void *field)
{
	if (!json_is_integer(value) &&
	    !(json_is_string(value) && version_range_is_valid(json_string_value(value))))
		return json_expected(value, "a level such as 2, or a range such as \"<=2\"");
	return key_any(value, field);
}

static struct error *parse_sysctls(const json_t *value, void *field)
{
	const json_t *unused;
	const char *name;
	json_t *level;

	if (!json_is_object(value))
		return json_expected(value, "an object such as {\"kernel.nmi_watchdog\": 0}");
	json_object_foreach((json_t *)value, name, level) {
		struct error *err = setup_vet_sysctl_name(name) ?: parse_level(level, &unused);

		if (err)
			return error_in_key(err, name);
	}
	return key_any(value, field);
}

static struct error *parse_errno(const json_t *value, void *field)
{
	(void)field;
	return expect_vet_errno(value);
}

static struct error *parse_stage(const json_t *value, void *field)
{
	struct suggestion nearest = { .typed = json_string_value(value) };
	AUTO_FREE char *all = NULL;

	(void)field;
	for (int stage = STAGE_UNSET + 1; stage < STAGE_COUNT; stage++) {
		if (nearest.typed && !strcmp(error_stage_name(stage), nearest.typed))
			return NULL;
		if (nearest.typed)
			suggest_offer(&nearest, error_stage_name(stage));
		mem_append(&all, "%s %s", all ? "," : "the stages are", error_stage_name(stage));
	}
	return suggest_hint(&nearest, json_expected(value, "the name of a stage"), all);
}

static struct error *parse_user(const json_t *value, void *field)
{
	const char *name = NULL;
	u64 uid = 0;
	bool is_uid = json_is_number(value);
	struct error *err = is_uid ? number_from_json(value, &uid) : key_text(value, &name);

	if (!err)
		*(char **)field = is_uid ? mem_printf("%llu", uid) : mem_strdup(name);
	return err;
}

static struct error *parse_timeout(const json_t *value, void *field)
{
	struct error *err = number_from_json_time(value, field);

	return err || *(u64 *)field ? err : json_expected(value, "a time above zero");
}

static struct error *parse_count(const json_t *value, void *field)
{
	return number_from_json(value, field);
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
	{ "root", key_bit, REQUIRES(root), BOOLEAN, "Run only as root." },
	{ "guest", key_bit, REQUIRES(guest), BOOLEAN,
	  "Run only under --kernel, since the check may hang or change a kernel." },
	{ "kernel", parse_kernel, REQUIRES(kernel), TEXT,
	  "Kernel versions to run on, such as \">=5.12\" or \">=6.1 <6.12\"." },
	{ "arch", parse_names, REQUIRES(arch), NAMES,
	  "Architectures to run on, as uname -m names them." },
	{ "cpus", parse_count, REQUIRES(cpus), "'type': 'integer', 'minimum': 0",
	  "The fewest CPUs that must be online." },
	{ "events", parse_names, REQUIRES(events), NAMES, "Events that must all open here." },
	{ "paranoid", parse_level, REQUIRES(paranoid), "'type': ['integer', 'string']",
	  "The level of perf_event_paranoid, or a range such as \"<=2\"." },
	{ "sysctl", parse_sysctls, REQUIRES(sysctl),
	  "'type': 'object', 'additionalProperties': {'type': ['integer', 'string']}",
	  "The same for other sysctls, by names such as \"kernel.nmi_watchdog\"." },
	{ "pmu", NULL, REQUIRES(pmu), "'type': 'string'",
	  "A PMU: any that all CPUs share; QEMU's, which is exact; or the mock in perf2json's "
	  "tests.",
	  .choices = "any|emulated|mock" },
	{ NULL }
};

static const struct key error_keys[] = {
	{ "stage", parse_stage, 0, TEXT, "The stage that fails: request, open, mmap, filter, ..." },
	{ "errno", parse_errno, 0, TEXT, "Its errno, by name." },
	{ NULL }
};

static struct error *parse_error(const json_t *value, void *field)
{
	const char *unused;
	struct error *err = keys_parse(error_keys, value, &unused, KEYS_HINT);

	if (!err && !json_object_size(value))
		err = error_hint(error_new(ERROR_REQUEST, "this would accept any error at all"),
				 "give \"stage\", \"errno\" or both");
	return err ? err : key_any(value, field);
}

static const struct key todo_keys[] = { { "why", key_text, offsetof(struct todo, why), TEXT,
					  "The reason." },
					{ "kernel", parse_kernel, offsetof(struct todo, kernel),
					  TEXT, "The kernel versions that fail; all by default." },
					{ NULL } };

static struct error *parse_todo(const json_t *value, void *field)
{
	struct todo *todo = field;

	if (json_is_string(value))
		return key_text(value, &todo->why);
	if (!json_is_object(value))
		return json_expected(value, "a reason, or {\"kernel\": RANGE, \"why\": REASON}");

	struct error *err = keys_parse(todo_keys, value, todo, KEYS_HINT);

	return err || todo->why ? err : error_new(ERROR_REQUEST, "a todo needs \"why\"");
}

#define TODO "'type': ['string', 'object'], 'required': ['why']"

static const struct key expectation_keys[] = {
	{ "that", key_text, EXPECT(that), TEXT, "What is expected, in words." },
	{ "jq", key_text, EXPECT(jq), TEXT,
	  "A jq query. It gets the array of all lines, and must give one value." },
	{ "equals", key_any, EXPECT(equals), "'default': true",
	  "The value that the query must give." },
	{ "error", parse_error, EXPECT(error), "'type': 'object', 'minProperties': 1",
	  "A refusal that the run must meet, in place of a query.", error_keys },
	{ "todo", parse_todo, EXPECT(todo), TODO, "Why this expectation is known to fail.",
	  todo_keys },
	{ NULL }
};

static struct error *parse_expectation(const json_t *value, struct expectation *expect)
{
	struct error *err = keys_parse(expectation_keys, value, expect, KEYS_HINT);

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
	return keys_parse(requires_keys, value, field, KEYS_HINT);
}

static struct error *parse_setup(const json_t *value, void *field)
{
	return keys_parse(setup_keys, value, field, KEYS_HINT);
}

/* Keep in step with the list of these keys in lib/request/check_file.c. */
static const struct key check_keys[] = {
	{ "title", key_text, CHECK(title), TEXT, "The behaviour that the check pins down." },
	{ "requires", parse_requires, CHECK(requires), "'type': 'object'",
	  "What the machine must have, or else the check is skipped.", requires_keys },
	{ "expect", parse_expect, 0,
	  "'type': 'array', 'minItems': 1, "
	  "'items': {'type': 'object', 'oneOf': [{'required': ['jq']}, {'required': ['error']}]}",
	  "What must be true of the run. Each is one test point.", expectation_keys },
	{ "todo", parse_todo, CHECK(todo), TODO, "Why the check is known to fail.", todo_keys },
	{ "setup", parse_setup, CHECK(setup), "'type': 'object'",
	  "The limits, capabilities and sysctls of the run.", setup_keys },
	{ "user", parse_user, CHECK(user), "'type': ['string', 'integer']",
	  "Run as this user, by name or uid." },
	{ "timeout", parse_timeout, CHECK(timeout),
	  "'type': ['string', 'number'], 'default': '30s'",
	  "Fail if the run takes longer than this." },
	{ "status", parse_status, CHECK(status),
	  "'type': 'integer', 'minimum': 0, 'maximum': 255, 'default': 0",
	  "The status that the command must end with." },
	{ "allow_loss", key_bit, CHECK(allow_loss), BOOLEAN ", 'default': false",
	  "Do not fail because records were lost or undecodable." },
	{ NULL }
};

/* Request keys that would redirect or reshape the JSON lines that a check has to read. */
static const char *const refused_keys[] = { "output", "append", "text",	 "format",
					    "fields", "by",	"weight" };

/* The run would refuse an unknown key too, but could not suggest a key that only checks have. */
static struct error *vet_request_key(const json_t *document, const char *name)
{
	struct suggestion nearest = { .typed = name };

	for (size_t i = 0; i < ARRAY_SIZE(refused_keys); i++) {
		if (strcmp(name, refused_keys[i]))
			continue;

		struct error *err = error_new(
			ERROR_REQUEST, "a check reads its own lines, so it takes no \"%s\"", name);

		return error_in_key(error_hint(err, "take it out; a \"jq\" query gets every line"),
				    name);
	}
	if (!request_knows_key(document, &nearest))
		return keys_unknown(check_keys, &nearest, KEYS_HINT);
	return NULL;
}

static struct error *add_step_expectation(struct check *check, const json_t *step,
					  const char *number)
{
	const json_t *expected = json_object_get(step, "expect"),
		     *todo = json_object_get(step, "todo");

	if (json_object_get(expected, "status") && !json_object_get(step, "task"))
		check->status = ANY_STATUS;
	if (!expected || expect_is_empty(expected))
		return NULL;

	struct expectation *expect = MEM_PUSH(check->expect, check->expect_count);

	expect->that = json_string_value(json_object_get(step, "that"));
	expect->step = step;
	expect->step_number = mem_strdup(number);
	return todo ? error_in_key(parse_todo(todo, &expect->todo), "todo") : NULL;
}

/*
 * Adds the expectations of the steps in the member @key of @parent, whose numbers start with
 * @prefix. A malformed step is left for the run to refuse.
 */
static struct error *add_step_expectations(struct check *check, const json_t *parent,
					   const char *key, const char *prefix)
{
	json_t *step;
	size_t i;

	json_array_foreach(json_object_get(parent, key), i, step) {
		AUTO_FREE char *number = mem_printf("%s%s%zu", prefix, *prefix ? "." : "", i);
		struct error *err = add_step_expectations(check, step, "steps", number);

		if (!err)
			err = add_step_expectations(check, step, "handler", number);
		if (!err)
			err = add_step_expectation(check, step, number);
		if (err)
			return error_in_key(error_in_index(err, i), key);
	}
	return NULL;
}

struct error *check_parse(struct check *check, const json_t *document)
{
	const char *name;
	json_t *value;

	*check = (struct check){
		.requires.pmu = REQUIRES_NO_PMU,
		.timeout = DEFAULT_TIMEOUT,
		.request = json_object(),
	};
	if (!json_is_object(document))
		return json_expected(document, "a check, which is an object");

	struct error *err = add_step_expectations(check, document, "steps", "");

	json_object_foreach((json_t *)document, name, value) {
		const struct key *key = keys_find(check_keys, name);

		if (!err)
			err = key ? key_parse(key, value, check) : vet_request_key(document, name);
		if (!key)
			json_object_set(check->request, name, value);
	}
	check->requires.guest = check_file_needs_guest(document);
	return err;
}

void check_free(struct check *check)
{
	free(check->user);
	for (size_t i = 0; i < check->expect_count; i++)
		free(check->expect[i].step_number);
	free(check->expect);
	json_decref(check->request);
}

json_t *check_schema_properties(void)
{
	return keys_schema(check_keys);
}
