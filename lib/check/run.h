/*
 * One run of a check's request, by another perf2json under --meta. What a check
 * sees is therefore just what its author sees when rerunning it by hand.
 */
#pragma once

#include "lib/base/idmap.h"
#include "lib/check/check.h"
#include "lib/process/job.h"

struct check_run {
	struct job_result job;
	char *end;		 /* how it ended, in words */
	json_t *error, *summary; /* the records of those lines, or null */
	struct idmap steps;	 /* the record of each step that ran, by its index */
	bool has_unmet_step;
	char *shell_command; /* that does the same */
};

/* @user is null to stay who we are. @run must begin zeroed. */
struct error *check_run(const struct check *check, const struct programs *programs,
			const struct user *user, struct check_run *run);
void check_run_free(struct check_run *run);

/* Adds @text to *@command as one word of the shell's. */
void shell_append_word(char **command, const char *text);
