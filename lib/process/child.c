#include "lib/process/child.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "lib/base/error.h"
#include "lib/base/retry.h"

static void close_kill_pipe(struct child *child)
{
	int saved = errno;

	scope_close(&child->kill_pipe[0]);
	scope_close(&child->kill_pipe[1]);
	errno = saved;
}

/*
 * With O_ASYNC, closing one end of a pipe sends a signal to the owner of the other end, and
 * F_SETSIG makes that signal SIGKILL. PR_SET_PDEATHSIG would be cleared by a change of uid, and
 * cannot reach a process group.
 */
static bool open_kill_pipe(struct child *child)
{
	bool failed = pipe2(child->kill_pipe, O_CLOEXEC);

	for (size_t i = 0; !failed && i < ARRAY_SIZE(child->kill_pipe); i++)
		failed = fcntl(child->kill_pipe[i], F_SETSIG, SIGKILL) ||
			 fcntl(child->kill_pipe[i], F_SETFL, O_ASYNC);
	return !failed;
}

/* Runs in the child. If the parent is already dead, closing the pipe here kills the child. */
static void own_kill_pipe(struct child *child)
{
	int owner = child->tie == CHILD_GROUP_DIES ? -getpid() : getpid();

	if (child->tie == CHILD_GROUP_DIES)
		setpgid(0, 0);
	fcntl(child->kill_pipe[0], F_SETOWN, owner);
	fcntl(child->kill_pipe[1], F_SETOWN, owner);
	close_kill_pipe(child);
}

/* Runs in the child. */
static void ask_to_be_told(int parent)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (getppid() != parent)
		raise(SIGTERM);
}

int child_fork(struct child *child, enum child_tie tie)
{
	int parent = getpid();

	assert(!child->pid);
	*child = (struct child){ .tie = tie, .kill_pipe = { -1, -1 } };

	bool is_killed = tie == CHILD_DIES || tie == CHILD_GROUP_DIES;
	int pid = !is_killed || open_kill_pipe(child) ? fork() : -1;

	if (pid < 0) {
		close_kill_pipe(child);
		return -1;
	}
	if (!pid && tie == CHILD_IS_TOLD)
		ask_to_be_told(parent);
	else if (!pid && tie == CHILD_LIVES_ON)
		setsid();
	else if (!pid)
		own_kill_pipe(child);
	else if (tie == CHILD_GROUP_DIES)
		setpgid(pid, pid); /* child_kill() may come before the child has run */
	child->pid = pid;
	return pid;
}

bool child_signal(const struct child *child, int signal)
{
	assert(child->pid > 0);
	return !child->is_reaped && !kill(child->pid, signal);
}

void child_kill(const struct child *child)
{
	if (child->pid && !child->is_reaped)
		kill(child->tie == CHILD_GROUP_DIES ? -child->pid : child->pid, SIGKILL);
}

bool child_has_ended(const struct child *child, siginfo_t *end)
{
	assert(!child->is_reaped);
	end->si_pid = 0;
	return !waitid(P_PID, child->pid, end, WEXITED | WNOHANG | WNOWAIT) && end->si_pid;
}

int child_wait(struct child *child, int flags)
{
	int status = 0;

	assert(child->pid > 0);
	if (child->is_reaped || TEMP_FAILURE_RETRY(waitpid(child->pid, &status, flags)) <= 0)
		return 0;
	child->is_reaped = !WIFSTOPPED(status);
	child->wait_status = status;
	return status;
}

void child_free(struct child *child)
{
	if (!child->pid)
		return;
	child_kill(child);
	if (child_signal(child, 0))
		while (WIFSTOPPED(child_wait(child, 0)))
			;
	close_kill_pipe(child);
	*child = (struct child){ 0 };
}
