/*
 * The verdict on one expectation. A query or an expected error holds only if the whole run went as
 * the check says, since what is true of a refused, cut or lossy run proves nothing. A step that was
 * made is judged by its own record.
 */
#pragma once

#include "lib/check/queries.h"
#include "lib/check/run.h"

enum blame {
	BLAME_KERNEL,
	BLAME_CHECK,   /* it would fail on every kernel */
	BLAME_NEITHER, /* it could not be tried here */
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
