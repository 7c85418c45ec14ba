/*
 * Verdicts. An expectation holds only if the run as a whole went as the check
 * says: a filter that is true of a refused, cut or lossy run proves nothing.
 */
#pragma once

#include "lib/check/filters.h"
#include "lib/check/run.h"

/* The program, and the one instance of it that has all the filters compiled. */
struct jq {
	const char *path;
	struct filters *filters;
};

/* All null if the expectation holds. */
struct verdict {
	char *expected, *got;
	char *said;	     /* what the run or jq wrote to stderr, if that may explain it */
	char *rerun;	     /* a shell command */
	bool check_at_fault; /* no kernel could make it hold */
};

/* The error of a request that was refused as malformed when no expectation says so. */
struct error *judge_request(const struct check *check, const struct check_run *run);

void judge(const struct check *check, const struct expectation *expect, const struct check_run *run,
	   const struct jq *jq, struct verdict *verdict);
void verdict_free(struct verdict *verdict);
