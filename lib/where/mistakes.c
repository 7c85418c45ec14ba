#include "lib/where/mistakes.h"

#include <ctype.h>
#include <fnmatch.h>

#include "lib/filter/fault.h"
#include "lib/filter/glob.h"
#include "lib/filter/tasks.h"
#include "lib/filter/test_fault.h"
#include "lib/select/binding.h"

#define MISTAKE(...) error_new(ERROR_REQUEST, __VA_ARGS__)

/* Whether the field at @prefix, @name and @suffix is text in the samples of @source. */
static bool is_text(const struct source *source, const char *prefix, const char *name,
		    const char *suffix)
{
	AUTO_FREE char *path = mem_printf("%s%s%s", prefix, name, suffix);
	struct selector *selector = selector_new(path);
	bool result = selector_type_in(selector, source) == SELECTOR_TEXT;

	selector_free(selector);
	return result;
}

static struct error *bad_text(const struct filter_test *test)
{
	const char *op = filter_op_text(test->op);

	if (test->op != FILTER_GLOB && !filter_test_is_equality(test))
		return error_hint(MISTAKE("%s is text, and cannot take %s", test->field, op),
				  "use ==, != or ~");
	if (test->literal != FILTER_QUOTED)
		return error_hint(MISTAKE("%s is text, so its value needs quotes", test->field),
				  "write %s %s \"%.*s\"", test->field, op,
				  (int)(test->end - test->value_at), test->value_at);
	if (strlen(test->value) > FILTER_TEXT_MAX)
		return error_hint(MISTAKE("the text has more than %d bytes", FILTER_TEXT_MAX),
				  "match a part of it, with ~ and a *");
	return error_hint(MISTAKE("a glob cannot have %s",
				  filter_glob_unsupported(test->value + (*test->value == '!'))),
			  "list the characters, as in [0-9], and write a \\ outside [...] as \\\\");
}

static struct error *bad_compound(const struct filter_test *test, const struct source *source)
{
	struct error *err = MISTAKE("%s is neither a number nor text", test->field);

	if (is_text(source, "", test->field, ".name"))
		return error_hint(err, "test %s.name", test->field);
	if (is_text(source, "", test->field, ".0.name"))
		return error_hint(err, "test %s.*.name", test->field);
	return error_hint(
		err, "test a member, as in symbol.name, or an element, as in args.0 or args.*");
}

static struct error *bad_number(const struct filter_test *test)
{
	if (test->op == FILTER_GLOB)
		return error_hint(MISTAKE("%s is a number, and ~ is for text", test->field),
				  "use == != < <= > >= or &");
	return error_hint(
		MISTAKE("%s is a whole number, and %.64s is not", test->field, test->value),
		"write one of up to 64 bits, or a time such as 5ms; jq compares two fields");
}

/*
 * The error for a @test that does not suit the payload's @field, or null if the general message for
 * a number or an array will do.
 */
static struct error *bad_payload(const struct filter_test *test, const struct trace_field *field,
				 const struct source *source)
{
	const char *entry = strncmp(test->field, "entry.", strlen("entry.")) ? "" : "entry.";
	const bool is_word = isalpha((u8)test->value[*test->value == '-']) || *test->value == '_';
	const bool is_address = strchr(test->value, ':') || !fnmatch("*.*.*.*", test->value, 0);
	struct filter_test own = *test;

	if ((field->kind != FIELD_NUMBER || test->op == FILTER_GLOB || is_address) &&
	    is_text(source, "names.", field->name, ""))
		return error_hint(MISTAKE("%s is not text, but its readable form is", test->field),
				  "write %snames.%s %s \"%.64s\"", entry, field->name,
				  filter_op_text(test->op), test->value);
	if (filter_field_find(source->format, field->name).type == FILTER_TEXT_POINTER)
		return error_hint(
			MISTAKE("%s is an address, and only the kernel can read the text there",
				test->field),
			"make this test with --filter, after the event's -e");
	if (field->kind == FIELD_ADDRESS && test->literal == FILTER_QUOTED &&
	    !filter_format_is_probe(source->format))
		return error_hint(MISTAKE("%s is an address, and the line lacks what it points to",
					  test->field),
				  "compare it with a number");

	/*
	 * Use the explanation for kernel filters only if the value is a name, such as O_CREAT.
	 * Their other explanations are about limits of the kernel, which --where does not have.
	 */
	if (field->kind > FIELD_BOOLEAN || !is_word || is_address || test->literal == FILTER_CPUS ||
	    (field->kind == FIELD_ADDRESS && test->literal == FILTER_BARE))
		return NULL;
	own.field = field->name;
	return filter_explain_test(&own, source->format);
}

/* Why @test does not suit the field that the samples of @source have. */
static struct error *explain(const struct condition_test *test, const struct source *source)
{
	const struct trace_field *payload = condition_payload_field(test, source);
	const enum selector_type type = selector_type_in(test->first, source);
	const struct filter_test *written = test->written;

	if (test->is_null)
		return error_hint(MISTAKE("null cannot take %s", filter_op_text(written->op)),
				  "use == or !=");
	if (type == SELECTOR_TEXT || (type == SELECTOR_ANY && written->literal == FILTER_QUOTED))
		return bad_text(written);
	if (type == SELECTOR_MARK)
		return error_hint(MISTAKE("%s is either true or missing", written->field),
				  "write %s == true, or %s == null", written->field,
				  written->field);

	struct error *err = payload ? bad_payload(written, payload, source) : NULL;

	if (err)
		return err;
	if (type == SELECTOR_COMPOUND)
		return bad_compound(written, source);
	if (type == SELECTOR_NUMBER)
		return bad_number(written);
	return error_hint(
		MISTAKE("%s cannot be compared with %.64s", written->field, written->value),
		"write a number, true, false, or text in quotes");
}

static struct error *check_value(const struct condition *condition,
				 const struct condition_test *test, const struct catalog *catalog)
{
	const struct source *unsuited = NULL;

	for (size_t i = 0; i < catalog->count; i++) {
		const struct source *source = catalog->sources[i];
		enum selector_type type = selector_type_in(test->first, source);

		if (!source_is_listed(source) || !attr_samples(&source->attr) ||
		    type == SELECTOR_ABSENT || type == SELECTOR_MEMBER)
			continue;
		if (condition_suits(condition, test, source))
			return NULL;
		unsuited = unsuited ?: source;
	}
	if (unsuited)
		return explain(test, unsuited);
	return error_hint(MISTAKE("no sample has the field \"%s\"", test->written->field),
			  "--where selects only samples; select counts and other records with jq");
}

static struct error *check_field(const struct condition_test *test, const struct run_info *run,
				 struct warnings *warnings)
{
	struct error *err = selector_check(test->first, run, false, warnings);
	const char *last = strrchr(test->written->field, '.') ?: "";

	if (err && (!strcmp(last, ".ustring") || !strcmp(last, ".function")))
		return error_hint(err, "only the kernel knows %s: make this test with --filter",
				  last);
	return err;
}

static struct error *check_pid(const struct condition *condition, const struct condition_test *test)
{
	if (filter_test_is_pid(test->written) && !condition->pids.count)
		return error_hint(MISTAKE("$PID needs a command, -p or -t"), "write the number");

	/* Unlike a payload's, the sample's own ids are those of this pid namespace. */
	if (filter_test_is_equality(test->written) &&
	    (!strcmp(test->first->path, "pid") || !strcmp(test->first->path, "tid")))
		return NULL;
	return filter_check_pids(&(struct filter){ .tests = test->written, .count = 1 },
				 &condition->pids);
}

static struct error *check_not_context(const struct condition_test *test,
				       const struct catalog *catalog)
{
	if (strcmp(test->first->path, "context"))
		return NULL;
	for (size_t i = 0; i < catalog->count; i++)
		if (condition_payload_field(test, catalog->sources[i]))
			return NULL;
	return error_hint(MISTAKE("context marks the lines that --where has not selected"),
			  "drop this test; --before and --after add those lines");
}

struct error *mistakes_find(struct condition *condition, const struct run_info *run,
			    struct warnings *warnings)
{
	for (size_t i = 0; i < condition->filter.count; i++) {
		const struct condition_test *test = &condition->tests[i];
		struct error *err = check_field(test, run, warnings)
					    ?: check_not_context(test, run->catalog) ?: check_pid(condition, test)
					    ?: check_value(condition, test, run->catalog);

		if (err)
			return filter_blame_request(err, &condition->filter, test->written->start);
	}
	return NULL;
}
