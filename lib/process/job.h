/*
 * A job is another program, run to its end with limits on its time and output.
 *
 * The job's parent is the reaper, a child of ours with PR_SET_CHILD_SUBREAPER, so every process
 * that the job starts stays the reaper's descendant, daemons included. The reaper kills its
 * descendants when the job ends, when the time is up, or when perf2json dies in any way. Nothing
 * that can be killed outlives job_run(), and no other process is signalled.
 */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/error.h"
#include "lib/process/privileges.h"

#define JOB_OUTPUT_LIMIT_MB 256

struct job {
	const char *const *argv; /* argv[0] is a path */
	struct bytes input;
	u64 timeout;			     /* in nanoseconds */
	const char *first_on_path;	     /* a directory to put at the front of PATH, or null */
	const struct user *user;	     /* to run as; null keeps our own ids */
	const struct privileges *privileges; /* or null */
	const char *scratch; /* a directory to remove when the job is over, or null */
};

struct job_result {
	enum {
		JOB_EXITED,
		JOB_KILLED,
		JOB_TIMED_OUT,
		JOB_FLOODED /* printed more than JOB_OUTPUT_LIMIT_MB */
	} end;
	int status;		/* the exit status, or the signal that killed the job */
	struct buffer out, err; /* each is followed by a NUL */
};

/* An error means that the job could not be started. @result must begin zeroed. */
struct error *job_run(const struct job *job, struct job_result *result);

/* How the job ended, such as "timed out after 2 s". The caller frees the text. */
char *job_describe_end(const struct job *job, const struct job_result *result);

/* Removes a scratch directory and its contents. job_run() does so for the one it is given. */
void job_remove_scratch(const char *directory);

void job_result_free(struct job_result *result);

#define AUTO_JOB_RESULT AUTO(job_result_free)
