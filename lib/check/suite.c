#include "lib/check/suite.h"

#include <pwd.h>

#include "lib/base/number.h"
#include "lib/check/files.h"
#include "lib/check/judge.h"
#include "lib/check/names.h"
#include "lib/check/requires.h"
#include "lib/check/tap.h"
#include "lib/output/console.h"
#include "lib/run/cache.h"
#include "request.h"

struct suite {
	const struct options *options;
	struct programs programs;
	struct tap tap;
	json_t *known_events;
	bool malformed; /* whether any check so far was malformed */

	/* Of the check that is being run. */
	const char *path;
	const struct variant *variant; /* null if it has no matrix */
	struct run_cache cache;
};

static void note_origin(struct suite *suite)
{
	const json_t *values = suite->variant ? suite->variant->values : NULL;
	AUTO_FREE char *text = values ? json_dumps(values, JSON_COMPACT) : NULL;

	tap_note(&suite->tap, "file", suite->path);
	tap_note_start(&suite->tap, "variant", text);
}

/* Prints one failed test point for a check that could not be judged. Takes ownership of @err. */
static void report_error(struct suite *suite, const char *title, struct error *err)
{
	bool malformed = err->kind == ERROR_REQUEST;

	tap_fail(&suite->tap, title, malformed ? "malformed check" : "cannot run the check");
	note_origin(suite);
	tap_note(&suite->tap, "where", err->where);
	tap_note(&suite->tap, "error", err->message);
	tap_note(&suite->tap, "hint", err->hint);
	if (malformed)
		tap_blame_check(&suite->tap);
	if (!strstr(err->message, suite->path))
		error_context(err, "%s", suite->path);
	console_report(err);
	error_free(err);
	suite->malformed |= malformed;
}

static void report_verdict(struct suite *suite, const struct check *check,
			   const struct expectation *expect, const struct check_run *run)
{
	AUTO(verdict_free) struct verdict verdict = { 0 };
	AUTO_FREE char *that = name_expectation(expect);
	AUTO_FREE char *step = expect->step ? name_step(expect) : NULL;

	judge(check, expect, run, suite->programs.jq, &verdict);
	if (!verdict.expected) {
		tap_pass(&suite->tap, check->title, that);
		return;
	}
	tap_fail(&suite->tap, check->title, that);
	note_origin(suite);
	tap_note(&suite->tap, "step", step);
	tap_note_start(&suite->tap, "expected", verdict.expected);
	tap_note_start(&suite->tap, "got", verdict.got);
	tap_note_start(&suite->tap, "stderr", verdict.stderr_text);
	tap_note(&suite->tap, "rerun", verdict.rerun);
	if (verdict.check_at_fault)
		tap_blame_check(&suite->tap);
}

/*
 * Closing the last event on a tracepoint is slow, so keep one open across a matrix's variants.
 * An error in the request is left for the run to report.
 */
static void hold_tracepoints(struct suite *suite, const struct check *check)
{
	AUTO(options_free) struct options options = { 0 };
	AUTO(request_free) struct request request = { 0 };
	AUTO(warnings_free) struct warnings warnings = { 0 };
	AUTO_JSON json_t *values = json_pack("[O]", check->request);

	options_init(&options);
	error_free(request_parse(&request, values, &options, &warnings));
	for (size_t i = 0; i < request.events.count; i++)
		run_cache_add(&suite->cache, request.events.items[i]);
}

static struct error *run_and_judge(struct suite *suite, const struct check *check,
				   const struct user *user)
{
	AUTO(check_run_free) struct check_run run = { 0 };
	struct error *err;

	if (suite->variant)
		hold_tracepoints(suite, check);
	err = check_run(check, &suite->programs, user, &run);
	if (!err)
		err = judge_request(check, &run);
	for (size_t i = 0; !err && i < check->expect_count; i++)
		report_verdict(suite, check, &check->expect[i], &run);
	return err;
}

static char *reason_to_skip(struct suite *suite, const struct check *check)
{
	AUTO(warnings_free) struct warnings warnings = { 0 };
	char *reason = requires_unmet(check, &suite->programs, suite->known_events, &warnings);

	for (struct error *warning = warnings.first; warning; warning = warning->next)
		if (!suite->options->quiet)
			console_report(error_context(warning, "%s", suite->path));
	return reason;
}

/* @name is a user's name or a uid. @user borrows it. */
static struct error *find_user(const char *name, struct user *user)
{
	const struct passwd *entry = getpwnam(name);
	u64 number = 0;

	if (!entry && (!number_parse(name, &number) || number >= (uid_t)-1))
		return error_hint(error_new(ERROR_REQUEST, "no user is named \"%s\"", name),
				  "give a name such as \"nobody\", or a uid");
	if (!entry)
		entry = getpwuid(number);
	*user = (struct user){ name, entry ? entry->pw_uid : number,
			       entry ? entry->pw_gid : number };
	return NULL;
}

static struct error *run_or_skip(struct suite *suite, const struct check *check)
{
	struct user user = { .uid = geteuid() };
	AUTO_FREE char *reason = reason_to_skip(suite, check);
	struct error *err = check->user && !reason ? find_user(check->user, &user) : NULL;
	bool is_other_user = user.uid != geteuid();

	if (err)
		return error_in_key(err, "user");
	if (is_other_user && geteuid())
		reason = mem_printf("needs root, to run as %s", user.name);
	if (!reason)
		return run_and_judge(suite, check, is_other_user ? &user : NULL);
	for (size_t i = 0; i < check->expect_count; i++) {
		AUTO_FREE char *that = name_expectation(&check->expect[i]);

		tap_skip(&suite->tap, check->title, that, reason);
	}
	return NULL;
}

static void report_no_expectation(struct suite *suite, const char *title)
{
	tap_fail(&suite->tap, title, "the check has no expectation");
	note_origin(suite);
	tap_note(&suite->tap, "hint", "add \"expect\": [{\"that\": ..., \"jq\": ...}]");
	tap_blame_check(&suite->tap);
}

/* Parses one variant and, unless @parse_only, runs it. Returns whether it parsed. */
static bool take_variant(struct suite *suite, const struct matrix *matrix, size_t index,
			 bool parse_only)
{
	AUTO(variant_free) struct variant variant = { 0 };
	AUTO(check_free) struct check check = { 0 };
	struct error *err = matrix_variant(matrix, index, &variant);
	AUTO_FREE char *title = name_variant(&variant, suite->path);

	if (!err)
		err = check_parse(&check, variant.document);
	check.title = title;
	check.variant = variant.values;
	suite->variant = variant.values ? &variant : NULL;

	bool is_readable = !err;

	if (!err && !parse_only && !check.expect_count)
		report_no_expectation(suite, title);
	else if (!err && !parse_only)
		err = run_or_skip(suite, &check);
	if (err)
		report_error(suite, title, err);
	suite->variant = NULL;
	return is_readable;
}

static void take_check(struct suite *suite, const json_t *document)
{
	AUTO(matrix_free) struct matrix matrix = { 0 };
	struct error *err = matrix_parse(&matrix, document);

	if (err) {
		const char *title = json_string_value(json_object_get(document, "title"));

		report_error(suite, title ?: suite->path, err);
		return;
	}
	for (size_t i = 0; i < matrix.count; i++)
		if (!take_variant(suite, &matrix, i, true))
			return;
	for (size_t i = 0; i < matrix.count && !suite->tap.output->ended; i++)
		take_variant(suite, &matrix, i, false);
	run_cache_free(&suite->cache);
	suite->cache = (struct run_cache){ 0 };
}

static void take_file(struct suite *suite, struct check_file *file)
{
	suite->path = file->path;
	if (file->err)
		report_error(suite, file->path, TAKE(file->err));
	for (size_t i = 0; i < json_array_size(file->checks) && !suite->tap.output->ended; i++)
		take_check(suite, json_array_get(file->checks, i));
}

static void suite_free(struct suite *suite)
{
	programs_free(&suite->programs);
	json_decref(suite->known_events);
}

struct error *suite_run(const struct strings *operands, const struct options *options,
			struct output *output, int *status)
{
	AUTO(suite_free) struct suite suite = { .options = options, .known_events = json_object() };
	AUTO(check_files_free) struct check_files files = { 0 };
	struct error *err = check_files_read(&files, operands);

	if (!err)
		err = programs_find(&suite.programs);
	if (!err && !suite.programs.jq)
		err = error_hint(error_new(ERROR_SYSTEM, "checks need jq, which is not on PATH"),
				 "install the jq package");
	if (err)
		return err;

	tap_begin(&suite.tap, output);
	for (size_t i = 0; i < files.count && !output->ended; i++)
		take_file(&suite, &files.items[i]);
	tap_end(&suite.tap);
	*status = suite.malformed ? ERROR_REQUEST : suite.tap.failed ? ERROR_DATA : 0;
	if (options->bisect && (suite.malformed || !(suite.tap.passed + suite.tap.failed)))
		*status = suite.malformed ? BISECT_STOP : BISECT_SKIP;
	return NULL;
}
