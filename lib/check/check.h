/*
 * A check is a request, the conditions under which it can run, and what must be true of its lines.
 * suite.c finds the checks. For each one, schema.c parses it, requires.c says whether it can run
 * here, run.c runs it in another process, judge.c gives a verdict on each expectation, and tap.c
 * prints the verdicts. Each variant of a check with a matrix is a check of its own.
 */
#pragma once

#include <jansson.h>

#include "lib/check/setup.h"

enum required_pmu {
	REQUIRES_NO_PMU = -1,
	REQUIRES_ANY_PMU,
	REQUIRES_EMULATED_PMU,
	REQUIRES_MOCK_PMU
};

/* A member is null, 0, false or REQUIRES_NO_PMU if the check does not require it. */
struct requirements {
	bool root, guest;
	u64 cpus;
	const char *kernel; /* a range for version_matches() */
	const json_t *arch, *events, *paranoid;
	const json_t *sysctl; /* a level or a range, by name */
	int pmu;	      /* an enum required_pmu */
};

/* A failure that is known. ->why is null if there is none. */
struct todo {
	const char *why;
	const char *kernel; /* the range of versions that fail, or null for all */
};

/* One test point. It has exactly one of ->jq, ->error and ->step. */
struct expectation {
	const char *that;
	const char *jq;	      /* the query */
	const json_t *equals; /* the value that the query must give; null means true */
	const json_t *error;  /* members of an ERROR line's record */
	const json_t *step;   /* an element of "steps" that has an "expect" */
	char *step_number;    /* such as "3", or "3.1" for a step inside step 3; owned */
	struct todo todo;
};

#define ANY_STATUS (-1)

/* Points into the JSON document that it was parsed from. */
struct check {
	const char *title, *path;
	struct requirements requires;
	struct setup setup;
	struct todo todo; /* for each expectation that has no todo of its own */
	char *user;	  /* a name or a uid; owned */
	u64 timeout;	  /* in nanoseconds */
	int status;	  /* of the command, or ANY_STATUS if a wait step expects one */
	bool allow_loss;
	struct expectation *expect; /* the steps' expectations come first */
	size_t expect_count;
	json_t *request;       /* every key that is not a check's own */
	const json_t *variant; /* the values that a matrix has set, or null */
};

/* Fills @check, which needs check_free() even after an error. */
struct error *check_parse(struct check *check, const json_t *document);
void check_free(struct check *check);
