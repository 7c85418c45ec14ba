/*
 * One run of a check's request, by a second perf2json with --meta. A check therefore sees exactly
 * the lines that its author sees when running the request by hand.
 */
#pragma once

#include "lib/check/check.h"
#include "lib/check/programs.h"

struct check_run {
	struct job_result job;
	char *end;		 /* how the run ended, in words */
	json_t *error, *summary; /* the records of the ERROR and SUMMARY lines, or null */
	json_t *steps;		 /* the record of each step that ran, by its ->step_number */
	bool has_unmet_step;
	char *shell_command; /* repeats the run */
};

/* A null @user keeps our own ids. @run must begin zeroed. */
struct error *check_run(const struct check *check, const struct programs *programs,
			const struct user *user, struct check_run *run);
void check_run_free(struct check_run *run);

/* Adds @text to *@command, quoted as one shell word. */
void shell_append_word(char **command, const char *text);
