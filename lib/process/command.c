#include "lib/process/command.h"

#include <assert.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "lib/base/clock.h"
#include "lib/base/retry.h"
#include "lib/host/own_fds.h"
#include "lib/host/procfs.h"
#include "lib/host/workload.h"

/* How long command_stop() waits, so that SUMMARY has the status of a command that ends soon. */
#define STATUS_PATIENCE NS_PER_SECOND

/* Only the command's own end brings a SIGCHLD, so its descendants are polled. */
#define POLL_MIN_US 1000
#define POLL_MAX_US 50000

static struct error *cannot_run(const char *name, int code)
{
	struct error *err = error_errno(code == ENOENT ? ERROR_NOT_FOUND : ERROR_CANNOT_RUN, code,
					"cannot run %s", name);

	if (code == ENOENT && strchr(name, ' '))
		return error_hint(err, "no shell splits the command; give each word separately");
	if (code == ENOENT)
		return error_hint(err, "check its spelling and PATH, and a script's #! line");
	return error_hint(err, "it must be an executable file");
}

/* Waits for a byte on @socket, and execs. A failed exec sends its errno back on @socket. */
static _Noreturn void be_child(const char *path, char **argv, int socket, bool to_stderr)
{
	char go;

	signals_restore();
	if (to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (TEMP_FAILURE_RETRY(read(socket, &go, 1)) == 1) {
		execvp(path, argv);

		int code = errno;

		send(socket, &code, sizeof(code), MSG_NOSIGNAL);
	}
	_exit(127);
}

struct error *command_fork(struct command *command, char **argv, bool to_stderr)
{
	int ends[2];

	command->path = workload_find_program(argv[0]);
	if (!command->path)
		return cannot_run(argv[0], ENOENT);
	if (access(command->path, X_OK))
		return cannot_run(argv[0], errno);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_errno(ERROR_SYSTEM, errno, "cannot make a socket for the command");

	int pid = child_fork(&command->child, CHILD_DIES);

	if (!pid) {
		close(ends[0]);
		be_child(command->path, argv, ends[1], to_stderr);
	}

	struct error *err = pid < 0 ? error_errno(ERROR_SYSTEM, errno, "cannot fork") : NULL;

	close(ends[1]);
	if (err) {
		close(ends[0]);
		return err;
	}
	command->pid = pid;
	command->socket = ends[0];
	return NULL;
}

/*
 * Waits for perf2json to die, and then kills the command's family. The guardian keeps the
 * command's kill pipe open until then: once the command is dead, procfs no longer leads to its
 * children.
 */
static _Noreturn void be_guardian(const struct command *command, struct family *family, int parent)
{
	const int first_other = 2;
	sigset_t all;

	prctl(PR_SET_NAME, "p2j-guardian");
	dup2(command->child.kill_pipe[0], 0);
	dup2(command->child.kill_pipe[1], 1);
	own_fds_close_from(first_other);
	sigfillset(&all);
	while (getppid() == parent)
		sigwaitinfo(&all, NULL);
	family_kill(family);
	_exit(0);
}

void command_guard(struct command *command)
{
	AUTO(family_free) struct family family = { 0 };
	int parent = getpid();

	if (command->child.pid && !command->guardian.pid && family_add(&family, command->pid) &&
	    !child_fork(&command->guardian, CHILD_IS_TOLD))
		be_guardian(command, &family, parent);
}

/* As child_wait(), and updates ->ended and ->status. */
static int await(struct command *command, int flags)
{
	int status = child_wait(&command->child, flags), end = command->child.wait_status;

	command->ended = command->child.is_reaped;
	if (command->ended)
		command->status = WIFSIGNALED(end) ? 128 + WTERMSIG(end) : WEXITSTATUS(end);
	return status;
}

/* Waits for the ptrace stop after the exec, and passes on any signal that comes before it. */
static void await_exec_stop(struct command *command)
{
	for (int status;
	     WIFSTOPPED(status = await(command, 0)) && status >> 16 != PTRACE_EVENT_EXEC;)
		ptrace(PTRACE_CONT, command->pid, NULL, status >> 16 ? 0L : (long)WSTOPSIG(status));
}

struct error *command_exec(struct command *command, bool hold)
{
	int code;

	assert(command->child.pid);
	if (hold && ptrace(PTRACE_SEIZE, command->pid, NULL, (long)PTRACE_O_TRACEEXEC))
		return error_hint(error_stage(error_errno(ERROR_SYSTEM, errno,
							  "cannot hold the command at its exec"),
					      STAGE_EXEC),
				  "mem:SYMBOL and remove_on_exec need ptrace for that; start the "
				  "program yourself and attach with --pid");
	send(command->socket, "", 1, MSG_NOSIGNAL);
	if (hold)
		await_exec_stop(command);
	if (TEMP_FAILURE_RETRY(read(command->socket, &code, sizeof(code))) == sizeof(code))
		return cannot_run(command->path, code);
	command->started = !hold;
	return NULL;
}

void command_resume(struct command *command)
{
	ptrace(PTRACE_DETACH, command->pid, NULL, NULL);
	command->started = true;
}

bool command_poll(struct command *command)
{
	await(command, WNOHANG);
	return command->ended;
}

/* Whether the user's Ctrl-C has asked the command to end. A SIGTERM would cut its cleanup short. */
static bool got_ctrl_c(const struct command *command)
{
	if (!signals_saw_ctrl_c() || getpgid(command->pid) != getpgrp())
		return false;

	AUTO_FREE char *ignored = procfs_status(PROCFS, command->pid, "SigIgn");

	return !ignored || !(strtoull(ignored, NULL, 16) & BIT(SIGINT - 1));
}

static void terminate(struct command *command)
{
	/* With no procfs, or that of another pid namespace, only the command can be reached. */
	if (!family_add(&command->ending, command->pid)) {
		child_signal(&command->child, SIGTERM);
		child_signal(&command->child, SIGCONT);
	}
	family_add_descendants(&command->ending);
	family_signal(&command->ending, SIGTERM);
	family_signal(&command->ending, SIGCONT);
}

int command_find_survivor(struct command *command)
{
	if (!command->is_ending)
		return 0;
	return command_poll(command) ? family_find_alive(&command->ending) : command->pid;
}

/*
 * Waits until @deadline for the command and its descendants to end. Returns false if a further
 * signal to stop perf2json ends the wait.
 */
static bool await_family(struct command *command, u64 deadline)
{
	for (u64 pause = POLL_MIN_US; command_find_survivor(command) && clock_now() < deadline;
	     pause = min_u64(pause + pause / 4, POLL_MAX_US)) {
		if (signals_stop_level() >= command->kill_level)
			return false;
		usleep(pause);
	}
	return true;
}

static void kill_family(struct command *command)
{
	if (!command_poll(command))
		family_add(&command->ending, command->pid);
	family_kill(&command->ending);
	child_kill(&command->child);
	while (WIFSTOPPED(await(command, 0)))
		;
	command->is_ending = false;
}

bool command_stop(struct command *command)
{
	if (!command->child.pid || command->is_ending || command_poll(command))
		return true;
	if (!child_signal(&command->child, 0))
		return false;
	command->is_ending = true;
	command->kill_level = signals_stop_level() ? STOP_ABANDON : STOP_FLUSH;
	if (command->started && !got_ctrl_c(command))
		terminate(command);
	if (!command->started || !await_family(command, clock_now() + STATUS_PATIENCE))
		kill_family(command);
	return true;
}

void command_free(struct command *command)
{
	command_stop(command);
	if (!await_family(command, ~0ULL))
		kill_family(command);
	child_free(&command->guardian);
	if (command->child.pid)
		close(command->socket);
	child_free(&command->child);
	family_free(&command->ending);
	free(command->path);
	*command = (struct command){ 0 };
}
