/*
 * The verdict on one expectation. A query or an expected error can pass only if the whole run went
 * as the check says, since the lines of a run that was refused, was cut short or lost records prove
 * nothing. A step's expectation is judged by its STEP line alone, if the step was made.
 */
#pragma once

#include "lib/check/queries.h"
#include "lib/check/run.h"

enum blame {
	BLAME_KERNEL,
	BLAME_CHECK,   /* the check would fail on every kernel */
	BLAME_NEITHER, /* the check could not be tried on this machine */
};

/* Every member is null if the expectation is met. */
struct verdict {
	char *expected, *got;
	char *stderr_text; /* of the run or of jq, where it may explain the failure */
	char *rerun;	   /* a shell command */
	enum blame blame;
	bool is_of_run; /* the run as a whole went wrong */
};

/* The run's error, if it refused the request as malformed and no expectation asks for that. */
struct error *judge_request(const struct check *check, const struct check_run *run);

/* Whether the run as a whole went as the check says. If not, @verdict says how. */
bool judge_run(const struct check *check, const struct check_run *run, struct verdict *verdict);

void judge(const struct check *check, const struct expectation *expect, const struct check_run *run,
	   struct queries *queries, struct verdict *verdict);
void verdict_free(struct verdict *verdict);
