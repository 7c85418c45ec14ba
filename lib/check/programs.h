/* The programs that checks run: perf2json itself, the workload that ships with it, and jq. */
#pragma once

#include <jansson.h>

#include "lib/process/job.h"

#define JQ_MODULE_NAME "perf2json.jq"

/* Paths. Every member but ->self is null if the program was not found. */
struct programs {
	char *self, *workload, *jq, *jq_module;
	/* The workload's directory, or null if PATH finds that workload already. */
	char *first_on_path;
};

struct error *programs_find(struct programs *programs);
void programs_free(struct programs *programs);

/*
 * Sets *@directory to a new temporary directory that @user can read. It has copies of perf2json,
 * the workload and, under events/, the format files of the tracepoints that @request names.
 *
 * A check's user may be unable to reach the programs or to read tracefs, and must not be given
 * any privilege, since what the kernel allows that user is what the check tests.
 */
struct error *programs_copy_for(const struct programs *programs, const struct user *user,
				const json_t *request, char **directory);
