/*
 * A job is another program, run to its end with bounded time and output.
 *
 * Between us and the job stands a keeper process. It is a subreaper, so all that
 * the job starts stays its descendant, daemons included. It kills them all when
 * the job ends, when time is up, or when we die, however we die. Nothing that
 * can be killed outlives job_run(), and no process of anyone else's is signalled.
 */
#pragma once

#include "lib/base/buffer.h"
#include "lib/check/user.h"

#define JOB_OUTPUT_LIMIT_MB 256

struct job {
	const char *const *argv; /* argv[0] is a path */
	struct bytes input;
	u64 timeout;
	const char *first_on_path; /* a directory to put before PATH, or null */
	const struct user *user;   /* or null, to stay who we are */
	const char *scratch;	   /* a directory for the keeper to remove at the end, or null */
};

struct job_result {
	enum {
		JOB_EXITED,
		JOB_KILLED,
		JOB_TIMED_OUT,
		JOB_FLOODED
	} end;
	int status;		/* the exit status, or the signal that killed it */
	struct buffer out, err; /* each is followed by a NUL */
};

/* An error means that the job could not be started. @result must begin zeroed. */
struct error *job_run(const struct job *job, struct job_result *result);

/* "took longer than 2 s", and the like. The caller frees it. */
char *job_describe_end(const struct job *job, const struct job_result *result);

void job_result_free(struct job_result *result);

#define AUTO_JOB_RESULT AUTO(job_result_free)
