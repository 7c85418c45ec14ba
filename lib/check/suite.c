#include "lib/check/suite.h"

#include <errno.h>
#include <sys/stat.h>

#include "lib/base/file.h"
#include "lib/check/judge.h"
#include "lib/check/requires.h"
#include "lib/check/tap.h"
#include "lib/json/jsondoc.h"
#include "lib/output/console.h"

struct suite {
	struct programs programs;
	struct tap tap;
	json_t *known_events;
	const char *path; /* of the file in hand */
	bool malformed;	  /* whether any check so far was */
};

/* Adds the *.json files at any depth. Links to directories are not followed, so this ends. */
static struct error *find_below(const char *directory, struct strings *paths)
{
	AUTO_STRINGS struct strings names = { 0 };
	struct error *err = file_list(AT_FDCWD, directory, &names);
	const char *slash = directory[strlen(directory) - 1] == '/' ? "" : "/";

	for (size_t i = 0; !err && i < names.count; i++) {
		AUTO_FREE char *path = mem_printf("%s%s%s", directory, slash, names.items[i]);
		const char *suffix = strrchr(names.items[i], '.');
		struct stat status;

		if (!lstat(path, &status) && S_ISDIR(status.st_mode))
			err = find_below(path, paths);
		else if (suffix && !strcmp(suffix, ".json"))
			strings_add(paths, TAKE(path));
	}
	return err;
}

static struct error *find_files(const char *operand, struct strings *paths)
{
	size_t before = paths->count;
	struct stat status;
	struct error *err;

	if (stat(operand, &status))
		return error_errno(ERROR_REQUEST, errno, "cannot read %s", operand);
	if (!S_ISDIR(status.st_mode)) {
		strings_add(paths, mem_strdup(operand));
		return NULL;
	}
	err = find_below(operand, paths);
	if (!err && paths->count == before)
		err = error_hint(error_new(ERROR_REQUEST, "there are no checks in %s", operand),
				 "a check's file name ends in .json");
	return err;
}

/* One failed point for a check that gave no verdicts. Takes ownership of @err. */
static void report_error(struct suite *suite, const char *title, struct error *err)
{
	bool malformed = err->kind == ERROR_REQUEST;

	tap_fail(&suite->tap, title, malformed ? "malformed check" : "cannot run the check");
	tap_note(&suite->tap, "file", suite->path);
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

/* What a test point is called if its author did not say. */
static const char *describe(const struct expectation *expect)
{
	return expect->that ? expect->that : expect->jq ? expect->jq : "it is refused";
}

static void report_verdict(struct suite *suite, const struct check *check,
			   const struct expectation *expect, const struct check_run *run)
{
	AUTO(verdict_free) struct verdict verdict = { 0 };

	judge(check, expect, run, suite->programs.jq, &verdict);
	if (!verdict.expected) {
		tap_pass(&suite->tap, check->title, describe(expect));
		return;
	}
	tap_fail(&suite->tap, check->title, describe(expect));
	tap_note(&suite->tap, "file", suite->path);
	tap_note_start(&suite->tap, "expected", verdict.expected);
	tap_note_start(&suite->tap, "got", verdict.got);
	tap_note_start(&suite->tap, "stderr", verdict.said);
	tap_note(&suite->tap, "rerun", verdict.rerun);
	if (verdict.check_at_fault)
		tap_blame_check(&suite->tap);
}

static struct error *run_and_judge(struct suite *suite, const struct check *check,
				   const struct user *user)
{
	AUTO(check_run_free) struct check_run run = { 0 };
	struct error *err = check_run(check, &suite->programs, user, &run);

	if (!err)
		err = judge_request(check, &run);
	for (size_t i = 0; !err && i < check->expect_count; i++)
		report_verdict(suite, check, &check->expect[i], &run);
	return err;
}

static struct error *run_or_skip(struct suite *suite, const struct check *check)
{
	struct user user = { .uid = geteuid() };
	AUTO_FREE char *reason = requires_unmet(check, &suite->programs, suite->known_events);
	struct error *err = check->user && !reason ? user_find(check->user, &user) : NULL;
	bool is_other_user = user.uid != geteuid();

	if (err)
		return error_in_key(err, "user");
	if (is_other_user && geteuid())
		reason = mem_printf("needs root, to run as %s", user.name);
	if (!reason)
		return run_and_judge(suite, check, is_other_user ? &user : NULL);
	for (size_t i = 0; i < check->expect_count; i++)
		tap_skip(&suite->tap, check->title, describe(&check->expect[i]), reason);
	return NULL;
}

static void take_check(struct suite *suite, const json_t *document)
{
	AUTO(check_free) struct check check = { 0 };
	struct error *err = check_parse(&check, document);

	if (!check.title)
		check.title = suite->path;
	if (!err && !check.expect_count) {
		tap_fail(&suite->tap, check.title, "the check has no expectation");
		tap_note(&suite->tap, "file", suite->path);
		tap_note(&suite->tap, "hint", "add \"expect\": [{\"that\": ..., \"jq\": ...}]");
		tap_blame_check(&suite->tap);
		return;
	}
	if (!err)
		err = run_or_skip(suite, &check);
	if (err)
		report_error(suite, check.title, err);
}

/* A file holds checks one after another, or in an array. */
static void take_file(struct suite *suite, const char *path)
{
	AUTO_JSON json_t *values = NULL;
	struct error *err = jsondoc_read(path, &values);
	const json_t *checks = values;

	suite->path = path;
	if (json_array_size(values) == 1 && json_is_array(json_array_get(values, 0)))
		checks = json_array_get(values, 0);
	if (!err && !json_array_size(checks))
		err = error_new(ERROR_REQUEST, "there is no check in %s", path);
	if (err) {
		err->kind = ERROR_REQUEST;
		report_error(suite, path, err);
		return;
	}
	for (size_t i = 0; i < json_array_size(checks) && !suite->tap.output->ended; i++)
		take_check(suite, json_array_get(checks, i));
}

static void suite_free(struct suite *suite)
{
	programs_free(&suite->programs);
	json_decref(suite->known_events);
}

struct error *suite_run(const struct strings *operands, struct output *output, int *status)
{
	AUTO(suite_free) struct suite suite = { .known_events = json_object() };
	AUTO_STRINGS struct strings paths = { 0 };
	struct error *err = NULL;

	for (size_t i = 0; !err && i < operands->count; i++)
		err = find_files(operands->items[i], &paths);
	if (!err)
		err = programs_find(&suite.programs);
	if (!err && !suite.programs.jq)
		err = error_hint(error_new(ERROR_SYSTEM, "checks need jq, which is not on PATH"),
				 "install the jq package");
	if (err)
		return err;

	tap_begin(&suite.tap, output);
	for (size_t i = 0; i < paths.count && !output->ended; i++)
		take_file(&suite, paths.items[i]);
	tap_end(&suite.tap);
	*status = suite.malformed ? ERROR_REQUEST : suite.tap.failed ? ERROR_DATA : 0;
	return NULL;
}
