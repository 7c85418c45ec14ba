/*
 * A child process of perf2json. It is started, tied to its parent's life, signalled and reaped
 * here. docs/architecture.md names the two forks that cannot come through child_fork().
 *
 * The kernel does not reuse a child's pid until the child is reaped, and a reaped child is never
 * signalled. For a process that is not our child, see lib/process/family.h.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* What happens to a child when its parent dies. */
enum child_tie {
	CHILD_DIES,	  /* the child gets SIGKILL, even after an exec or a change of uid */
	CHILD_GROUP_DIES, /* the child leads a new process group, all of which gets SIGKILL */
	CHILD_IS_TOLD,	  /* the child starts with every signal blocked, and gets SIGTERM */
	CHILD_LIVES_ON,	  /* the child leads a new session, and must end by itself */
};

struct child {
	int pid; /* 0 if there is no child */
	enum child_tie tie;
	int kill_pipe[2]; /* once the last copy of either end is closed, the kernel sends SIGKILL */
	bool is_reaped;
	int wait_status; /* once reaped */
};

/* Like fork(): returns 0 in the child, the pid in the parent, or -1 with errno set. */
int child_fork(struct child *child, enum child_tie tie);

/* Signals the child alone. Returns false if the child has been reaped, or may not be signalled. */
bool child_signal(const struct child *child, int signal);

/* Sends SIGKILL to the child, and under CHILD_GROUP_DIES to its process group. */
void child_kill(const struct child *child);

/* Whether the child has ended; if so, *@end says how. The child is not reaped. */
bool child_has_ended(const struct child *child, siginfo_t *end);

/* waitpid() with @flags. Returns the wait status, or 0 if there is nothing to report. */
int child_wait(struct child *child, int flags);

/* Kills and reaps the child, unless it may not be signalled, and zeroes @child. */
void child_free(struct child *child);
