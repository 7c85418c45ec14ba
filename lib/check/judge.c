#include "lib/check/judge.h"

#include <libgen.h>

#include "lib/base/number.h"
#include "lib/host/workload.h"
#include "lib/json/jsonw.h"

/* A query's time limit is the check's timeout, but at least this, so that jq can start. */
#define QUERY_TIMEOUT_MIN (5 * NS_PER_SECOND)

/* jq's exit status for a query that does not compile. */
#define JQ_COMPILE_ERROR 3

/* The workload's exit status for actions that it does not understand. */
#define WORKLOAD_USAGE_ERROR 2

static const char *member(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static char *dump(const json_t *value)
{
	return json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
}

/* Whether @stage is one whose errno is not the kernel's answer about an event. */
static bool is_setup_stage(const char *stage)
{
	return stage &&
	       (!strcmp(stage, "request") || !strcmp(stage, "tracefs") || !strcmp(stage, "exec"));
}

static bool error_matches(const json_t *wanted, const json_t *error)
{
	const char *key;
	json_t *value;

	if (!member(wanted, "stage") && is_setup_stage(member(error, "stage")))
		return false;
	json_object_foreach((json_t *)wanted, key, value)
		if (!json_equal(value, json_object_get(error, key)))
			return false;
	return wanted && error;
}

static bool error_is_expected(const struct check *check, const json_t *error)
{
	for (size_t i = 0; i < check->expect_count; i++)
		if (error_matches(check->expect[i].error, error))
			return true;
	return false;
}

static char *describe_error(const json_t *error)
{
	const char *stage = member(error, "stage"), *code = member(error, "errno");
	char *text = mem_strdup(code ? code : "an error");

	if (stage)
		mem_append(&text, " at stage %s", stage);
	else
		mem_append(&text, " for an event, from the kernel");
	return text;
}

struct error *judge_request(const struct check *check, const struct check_run *run)
{
	const char *message = member(run->error, "message"), *hint = member(run->error, "hint");
	const char *where = member(run->error, "where");
	struct error *err;

	/* Without an ERROR line, a status of 2 is the command's. */
	if (run->job.end != JOB_EXITED || run->job.status != ERROR_REQUEST || !message ||
	    json_object_get(run->error, "kernel_lacks") || error_is_expected(check, run->error))
		return NULL;
	err = error_new(ERROR_REQUEST, "%s", message);
	err->where = where && *where ? mem_strdup(where) : NULL;
	return hint ? error_hint(err, "%s", hint) : err;
}

/* Takes ownership of both texts, and returns false. */
static bool mismatch(struct verdict *verdict, char *expected, char *got)
{
	verdict->expected = expected;
	verdict->got = got;
	return false;
}

static u64 figure(const json_t *summary, const char *key)
{
	const json_t *value = json_object_get(summary, key);
	u64 number = 0;

	if (value)
		error_free(number_from_json(value, &number));
	return number;
}

/* The loss that would fail a run under --strict, in words, or null. */
static char *describe_loss(const json_t *summary)
{
	u64 lost = figure(summary, "lost"), undecodable = figure(summary, "undecodable");

	if (lost)
		return mem_printf("%llu records lost", lost);
	if (json_is_true(json_object_get(summary, "lost_uncounted")))
		return mem_strdup("a ring that ended full, paused or written over, with no count "
				  "of the records lost");
	return undecodable ? mem_printf("%llu records undecodable", undecodable) : NULL;
}

/* An unmet step makes the run exit with 1, which hides the command's status; SUMMARY has it. */
static int command_status(const struct check_run *run)
{
	if (run->has_unmet_step && run->job.status == ERROR_DATA)
		return (int)figure(run->summary, "status");
	return run->job.status;
}

/* @refusal is the error that one expectation asks for, or null. */
static bool run_is_sound(const struct check *check, const json_t *refusal,
			 const struct check_run *run, struct verdict *verdict)
{
	AUTO_FREE char *loss = check->allow_loss ? NULL : describe_loss(run->summary);

	if (run->job.end != JOB_EXITED || (!run->summary && !run->error))
		return mismatch(verdict, mem_strdup("a complete run"),
				mem_printf("the run %s", run->end));
	if (refusal && !error_matches(refusal, run->error))
		return mismatch(verdict, describe_error(refusal),
				run->error ? describe_error(run->error) : mem_strdup("no error"));
	if (run->error && !error_is_expected(check, run->error))
		return mismatch(verdict, mem_strdup("no such error"), describe_error(run->error));
	if (loss)
		return mismatch(verdict, mem_strdup("no loss, without \"allow_loss\""), TAKE(loss));
	if (!run->error && check->status != ANY_STATUS && command_status(run) != check->status)
		return mismatch(verdict, mem_printf("command status %d", check->status),
				mem_printf("command status %d", command_status(run)));
	return true;
}

static bool member_is(const json_t *object, const char *key, const char *text)
{
	return !strcmp(member(object, key) ?: "", text);
}

/* Whether an unexpected @status says that the command is miswritten, or names a missing program. */
static bool command_is_wrong(const struct check_run *run, u64 status)
{
	return status == ERROR_NOT_FOUND || status == ERROR_CANNOT_RUN ||
	       (status == WORKLOAD_USAGE_ERROR && !run->error &&
		strstr(run->job.err.start, WORKLOAD_NAME ": "));
}

static enum blame blame_for_run(const struct check *check, const struct check_run *run)
{
	int status = run->job.end == JOB_EXITED ? command_status(run) : 0;
	bool has_other_status =
		run->summary && check->status != ANY_STATUS && status != check->status;

	if ((run->error || has_other_status) && command_is_wrong(run, status))
		return BLAME_CHECK;

	/* The job could not be given its user or its setup. */
	if (!run->summary && status == ERROR_CANNOT_RUN)
		return BLAME_NEITHER;
	if (json_object_get(run->error, "kernel_lacks") ||
	    member_is(run->error, "stage", "tracefs") ||
	    (member_is(run->error, "stage", "open") && member_is(run->error, "errno", "ENOSYS")))
		return BLAME_NEITHER;
	return BLAME_KERNEL;
}

static bool judge_outcome(const struct check *check, const json_t *refusal,
			  const struct check_run *run, struct verdict *verdict)
{
	if (run_is_sound(check, refusal, run, verdict))
		return true;
	verdict->is_of_run = true;
	verdict->blame = blame_for_run(check, run);
	verdict->stderr_text = mem_strdup(run->job.err.start);
	verdict->rerun = mem_strdup(run->shell_command);
	return false;
}

bool judge_run(const struct check *check, const struct check_run *run, struct verdict *verdict)
{
	return judge_outcome(check, NULL, run, verdict);
}

/* Compares two JSON texts as jq would: 1 equals 1.0. */
static bool texts_are_equal(const char *a, const char *b)
{
	size_t flags = JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL;
	AUTO_JSON json_t *left = json_loads(a, flags, NULL);
	AUTO_JSON json_t *right = json_loads(b, flags, NULL);

	return json_equal(left, right);
}

/* The one value that jq printed, or else a description of what went wrong. */
static char *describe_values(const struct job *job, struct job_result *result)
{
	size_t count = 1;

	if (result->end != JOB_EXITED || result->status) {
		AUTO_FREE char *end = job_describe_end(job, result);

		return mem_printf("jq %s", end);
	}

	char *values = text_trim(result->out.start);

	if (!*values)
		return mem_strdup("nothing: the query gave no value");
	for (char *p = values; (p = strchr(p, '\n')); count++)
		*p = ' ';
	return count > 1 ? mem_printf("%zu values: %s", count, values) : mem_strdup(values);
}

/* The result of @query. Asks the jq that has the query's batch if possible, and else runs @job. */
static char *ask(const struct check *check, const char *query, const struct job *job,
		 struct queries *queries, struct verdict *verdict)
{
	char *answer = NULL;
	AUTO_JOB_RESULT struct job_result result = { 0 };

	switch (queries_ask(queries, query, check->variant, job->input, job->timeout, &answer)) {
	case QUERY_ANSWERED:
		return answer;
	case QUERY_TIMED_OUT:
		result.end = JOB_TIMED_OUT;
		return describe_values(job, &result);
	default:
		break;
	}

	AUTO_ERROR struct error *err = job_run(job, &result);

	if (err)
		verdict->blame = BLAME_NEITHER;
	else if (result.end == JOB_EXITED && result.status == JQ_COMPILE_ERROR)
		verdict->blame = BLAME_CHECK;
	if (buffer_size(&result.err))
		verdict->stderr_text = mem_strdup(result.err.start);
	return err ? mem_strdup(err->message) : describe_values(job, &result);
}

static void add_module_directory(struct strings *argv, const char *file)
{
	AUTO_FREE char *path = file ? realpath(file, NULL) : NULL;

	if (!path)
		return;
	strings_add(argv, mem_strdup("-L"));
	strings_add(argv, mem_strdup(dirname(path)));
}

static void make_jq_argv(const struct check *check, const char *query,
			 const struct programs *programs, struct strings *argv)
{
	strings_add(argv, mem_strdup(programs->jq));
	strings_add(argv, mem_strdup("-cs"));
	if (strstr(query, "include") || strstr(query, "import")) {
		add_module_directory(argv, programs->jq_module);
		add_module_directory(argv, check->path);
	}

	/* jq would take a leading minus for an option. */
	strings_add(argv, mem_printf("%s%s", *query == '-' ? " " : "", query));
	if (!strstr(query, "$variant"))
		return;
	strings_add(argv, mem_strdup("--argjson"));
	strings_add(argv, mem_strdup("variant"));
	strings_add(argv, dump(check->variant ?: json_null()));
}

static void judge_query(const struct check *check, const struct expectation *expect,
			const struct check_run *run, struct queries *queries,
			struct verdict *verdict)
{
	AUTO_STRINGS struct strings argv = { 0 };

	make_jq_argv(check, expect->jq, queries->programs, &argv);

	struct job job = {
		.argv = (const char *const *)argv.items,
		.input = buffer_view(&run->job.out),
		.timeout = max_u64(check->timeout, QUERY_TIMEOUT_MIN),
	};
	AUTO_FREE char *expected = dump(expect->equals ?: json_true());
	AUTO_FREE char *got = ask(check, expect->jq, &job, queries, verdict);

	/* A description of a failure is never valid JSON, so it cannot compare equal. */
	if (texts_are_equal(expected, got))
		return;
	mismatch(verdict, TAKE(expected), TAKE(got));
	verdict->rerun = mem_printf("%s | jq", run->shell_command);
	for (size_t i = 1; i < argv.count; i++) {
		mem_append(&verdict->rerun, " ");
		shell_append_word(&verdict->rerun, argv.items[i]);
	}
}

/* The run itself compares a step's result with its "expect", and marks a miss with "unmet". */
static void judge_step(const struct check *check, const struct expectation *expect,
		       const struct check_run *run, struct verdict *verdict)
{
	json_t *record = json_object_get(run->steps, expect->step_number);

	if (record ? !json_object_get(record, "unmet") : !judge_run(check, run, verdict))
		return;

	AUTO_JSON json_t *result = json_copy(record);

	if (command_is_wrong(run, figure(record, "status")))
		verdict->blame = BLAME_CHECK;
	json_object_del(result, "step");
	json_object_del(result, "inner");
	json_object_del(result, "do");
	json_object_del(result, "unmet");
	mismatch(verdict, dump(json_object_get(expect->step, "expect")),
		 result ? dump(result) : mem_strdup("nothing: the script ended before this step"));
	verdict->rerun = mem_strdup(run->shell_command);
}

void judge(const struct check *check, const struct expectation *expect, const struct check_run *run,
	   struct queries *queries, struct verdict *verdict)
{
	if (expect->step)
		judge_step(check, expect, run, verdict);
	else if (judge_outcome(check, expect->error, run, verdict) && expect->jq)
		judge_query(check, expect, run, queries, verdict);
}

void verdict_free(struct verdict *verdict)
{
	free(verdict->expected);
	free(verdict->got);
	free(verdict->stderr_text);
	free(verdict->rerun);
}
