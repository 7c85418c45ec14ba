/*
 * The verdict on one expectation. An expectation is met only if the whole run went as the check
 * says: a query that is true of a refused, cut or lossy run proves nothing.
 */
#pragma once

#include "lib/check/run.h"

/* Every member is null if the expectation is met. */
struct verdict {
	char *expected, *got;
	char *stderr_text;   /* of the run or of jq, where it may explain the failure */
	char *rerun;	     /* a shell command */
	bool check_at_fault; /* the expectation would fail on every kernel */
};

/* The run's error, if it refused the request as malformed and no expectation asks for that. */
struct error *judge_request(const struct check *check, const struct check_run *run);

void judge(const struct check *check, const struct expectation *expect, const struct check_run *run,
	   const char *jq, struct verdict *verdict);
void verdict_free(struct verdict *verdict);
