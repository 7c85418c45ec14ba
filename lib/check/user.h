/*
 * Running a check as another user. That user may be unable to reach our programs
 * or to read tracefs, and must not be given any privilege, since what they may
 * do is the very thing under test. So they get a kit: a temporary directory with
 * copies of the programs, and of the formats of the tracepoints that the request
 * names. Only the lookup of names changes; the kernel sees an ordinary user.
 */
#pragma once

#include <jansson.h>
#include <sys/types.h>

#include "lib/check/programs.h"

struct user {
	const char *name;
	uid_t uid;
	gid_t gid;
};

/* By name or by number. Borrows @name. */
struct error *user_find(const char *name, struct user *user);

/* For good, in a process about to exec. Returns false with errno set. */
bool user_become(const struct user *user);

/* Sets *@kit to a new directory with perf2json, the workload and, if needed, events/. */
struct error *user_make_kit(const struct user *user, const struct programs *programs,
			    const json_t *request, char **kit);
void user_remove_kit(const char *kit);
