#include "lib/check/suite.h"

#include <pwd.h>

#include "lib/base/number.h"
#include "lib/check/files.h"
#include "lib/check/judge.h"
#include "lib/check/names.h"
#include "lib/check/requires.h"
#include "lib/check/tap.h"
#include "lib/host/in_guest.h"
#include "lib/output/console.h"
#include "lib/request/check_file.h"
#include "lib/run/cache.h"
#include "request.h"

/* kselftest's exit status for a test that was skipped. */
#define KSFT_SKIP 4

struct suite {
	const struct options *options;
	struct programs programs;
	struct tap tap;
	struct queries queries;
	json_t *known_events;
	json_t *title_files; /* for each title its file, or true if several files have the title */
	bool blamed[BLAME_NEITHER + 1];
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

/* Scripts may match the line "at fault: the check". */
static void note_blame(struct suite *suite, enum blame blame)
{
	suite->blamed[blame] = true;
	if (blame == BLAME_CHECK)
		tap_note(&suite->tap, "at fault", "the check");
	if (blame == BLAME_NEITHER)
		tap_note(&suite->tap, "untested",
			 "this machine lacks what the check needs; \"requires\" would skip it");
}

/* Prints one failed test point for a check that could not be judged. Takes ownership of @err. */
static void report_error(struct suite *suite, const char *title, struct error *err)
{
	bool malformed = err->kind == ERROR_REQUEST;

	tap_point(&suite->tap, TAP_FAILED, title,
		  malformed ? "malformed check" : "cannot run the check", NULL);
	note_origin(suite);
	tap_note(&suite->tap, "where", err->where);
	tap_note(&suite->tap, "error", err->message);
	tap_note(&suite->tap, "hint", err->hint);
	note_blame(suite, malformed ? BLAME_CHECK : BLAME_NEITHER);
	if (!strstr(err->message, suite->path))
		error_context(err, "%s", suite->path);
	console_report(err);
	error_free(err);
	suite->malformed |= malformed;
}

/*
 * @expect is null for the test point about the run as a whole. A todo does not excuse a failure
 * that is blamed on the check itself.
 */
static void report_verdict(struct suite *suite, const struct check *check,
			   const struct expectation *expect, const struct verdict *verdict)
{
	AUTO_FREE char *that = expect ? name_expectation(expect) : mem_strdup("the run ends well");
	AUTO_FREE char *step = expect && expect->step ? name_step(expect) : NULL;
	const char *todo =
		(expect ? requires_todo(&expect->todo) : NULL) ?: requires_todo(&check->todo);

	if (!verdict->expected) {
		tap_point(&suite->tap, TAP_PASSED, check->title, that, todo);
		return;
	}
	if (verdict->blame == BLAME_CHECK)
		todo = NULL;
	tap_point(&suite->tap, todo ? TAP_KNOWN_FAILURE : TAP_FAILED, check->title, that, todo);
	note_origin(suite);
	tap_note(&suite->tap, "step", step);
	tap_note_start(&suite->tap, "expected", verdict->expected);
	tap_note_start(&suite->tap, "got", verdict->got);
	tap_note_start(&suite->tap, "stderr", verdict->stderr_text);
	tap_note(&suite->tap, "rerun", verdict->rerun);
	if (!todo)
		note_blame(suite, verdict->blame);
}

/*
 * Reports each expectation. If the run as a whole went wrong and no verdict has said so, adds a
 * test point for that.
 */
static void report_verdicts(struct suite *suite, const struct check *check,
			    const struct check_run *run)
{
	AUTO(verdict_free) struct verdict of_run = { 0 };
	bool run_is_reported = false;

	for (size_t i = 0; i < check->expect_count; i++) {
		AUTO(verdict_free) struct verdict verdict = { 0 };

		judge(check, &check->expect[i], run, &suite->queries, &verdict);
		report_verdict(suite, check, &check->expect[i], &verdict);
		run_is_reported |= verdict.is_of_run;
	}
	if (!run_is_reported && !judge_run(check, run, &of_run))
		report_verdict(suite, check, NULL, &of_run);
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
	AUTO_FREE char *what = mem_printf("%s: %s", suite->path, check->title);
	struct error *err;

	in_guest_announce(what);
	if (suite->variant)
		hold_tracepoints(suite, check);
	err = check_run(check, &suite->programs, user, &run);
	if (!err)
		err = judge_request(check, &run);
	if (!err)
		report_verdicts(suite, check, &run);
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

		tap_point(&suite->tap, TAP_SKIPPED, check->title, that, reason);
	}
	return NULL;
}

static void report_no_expectation(struct suite *suite, const char *title)
{
	tap_point(&suite->tap, TAP_FAILED, title, "the check has no expectation", NULL);
	note_origin(suite);
	tap_note(&suite->tap, "hint", "add \"expect\": [{\"that\": ..., \"jq\": ...}]");
	note_blame(suite, BLAME_CHECK);
}

/* Parses one variant and, unless @parse_only, runs it. Returns whether it parsed. */
static bool take_variant(struct suite *suite, const struct matrix *matrix, size_t index,
			 bool parse_only)
{
	AUTO(variant_free) struct variant variant = { 0 };
	AUTO(check_free) struct check check = { 0 };
	struct error *err = matrix_variant(matrix, index, &variant);
	AUTO_FREE char *title = name_variant(&variant, suite->path);

	if (json_is_true(json_object_get(suite->title_files, title)))
		mem_append(&title, " (%s)", suite->path);
	if (!err)
		err = check_parse(&check, variant.document);
	if (!err)
		check_file_find_command(check.request, suite->path);
	check.path = suite->path;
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
	tap_end_file(&suite->tap, file->path);
}

/*
 * Collects the titles and queries of a check, before any check runs. Errors are ignored here, and
 * reported when the check's turn comes.
 */
static void preview_check(struct suite *suite, const json_t *document, const char *path)
{
	AUTO(matrix_free) struct matrix matrix = { 0 };
	AUTO_ERROR struct error *err = matrix_parse(&matrix, document);
	AUTO_JSON json_t *file = json_string_nocheck(path);

	for (size_t i = 0; !err && i < matrix.count; i++) {
		AUTO(variant_free) struct variant variant = { 0 };
		AUTO(check_free) struct check check = { 0 };

		err = matrix_variant(&matrix, i, &variant) ?: check_parse(&check, variant.document);

		AUTO_FREE char *title = name_variant(&variant, path);
		const json_t *known = json_object_get(suite->title_files, title);

		json_object_set_nocheck(suite->title_files, title,
					known && !json_equal(known, file) ? json_true() : file);
		for (size_t k = 0; k < check.expect_count; k++)
			if (check.expect[k].jq)
				queries_add(&suite->queries, check.expect[k].jq);
	}
}

static int exit_status(const struct suite *suite)
{
	const unsigned int *totals = suite->tap.totals;

	if (suite->options->bisect && suite->blamed[BLAME_CHECK])
		return BISECT_STOP;
	if (suite->options->bisect && suite->blamed[BLAME_KERNEL])
		return BISECT_BAD;
	if (suite->options->bisect)
		return totals[TAP_FAILED] || !totals[TAP_PASSED] ? BISECT_SKIP : BISECT_GOOD;
	if (totals[TAP_FAILED])
		return suite->malformed ? ERROR_REQUEST : ERROR_DATA;
	return suite->options->ktap && !totals[TAP_PASSED] && !totals[TAP_KNOWN_FAILURE] ? KSFT_SKIP
											 : 0;
}

static void suite_free(struct suite *suite)
{
	queries_free(&suite->queries);
	programs_free(&suite->programs);
	json_decref(suite->title_files);
	json_decref(suite->known_events);
}

struct error *suite_run(const struct strings *operands, const struct options *options,
			struct output *output, int *status)
{
	AUTO(suite_free)
	struct suite suite = { .options = options,
			       .known_events = json_object(),
			       .title_files = json_object() };
	AUTO(check_files_free) struct check_files files = { 0 };
	AUTO(warnings_free) struct warnings warnings = { 0 };
	struct error *err = check_files_read(&files, operands, &warnings);

	if (!options->quiet)
		console_report_all(&warnings, true);
	if (!err)
		err = programs_find(&suite.programs);
	if (!err && !suite.programs.jq)
		err = error_hint(error_new(ERROR_SYSTEM, "checks need jq, which is not on PATH"),
				 "install the jq package");
	if (err)
		return err;

	queries_init(&suite.queries, &suite.programs);
	for (const struct check_file *file = files.items; file < files.items + files.count; file++)
		for (size_t i = 0; i < json_array_size(file->checks); i++)
			preview_check(&suite, json_array_get(file->checks, i), file->path);
	tap_begin(&suite.tap, output, options->ktap, files.count);
	for (size_t i = 0; i < files.count && !output->ended; i++)
		take_file(&suite, &files.items[i]);
	tap_end(&suite.tap);
	*status = exit_status(&suite);
	return NULL;
}
