/*
 * A family is a process and its descendants, found through procfs. A process group would be
 * simpler, but would take the terminal away from the command. An orphan, such as a daemon, that
 * has not been listed yet is no longer part of the family.
 *
 * A listed process may end and be reaped at any time, and its pid be given to a stranger. So a
 * member is known by its pid and start time, and is signalled through a pidfd that matches both.
 */
#pragma once

#include "lib/base/types.h"

struct family_member {
	int pid;
	u64 start_time;
};

struct family {
	struct family_member *members;
	size_t count;
};

/* Adds @pid, a child that has not been reaped. Returns false if procfs does not show @pid. */
bool family_add(struct family *family, int pid);

/* Adds the descendants that the members have now. */
void family_add_descendants(struct family *family);

/* The pid of a member that is neither gone nor a zombie, or 0. */
int family_find_alive(const struct family *family);

void family_signal(const struct family *family, int signal);

/* Kills the members, and the descendants that they have now. */
void family_kill(struct family *family);

void family_free(struct family *family);
