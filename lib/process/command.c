#include "lib/process/command.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "lib/base/clock.h"
#include "lib/host/procfs.h"
#include "lib/host/signals.h"
#include "lib/host/workload.h"
#include "lib/process/family.h"

/* How long the command has between SIGTERM and SIGKILL. */
#define GRACE NS_PER_SECOND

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

/* Waits for a byte on @channel, and execs. A failed exec sends its errno back on @channel. */
static _Noreturn void be_child(const char *path, char **argv, int channel, bool to_stderr)
{
	char go;

	signals_restore();
	if (to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (TEMP_FAILURE_RETRY(read(channel, &go, 1)) == 1) {
		execvp(path, argv);

		int code = errno;

		send(channel, &code, sizeof(code), MSG_NOSIGNAL);
	}
	_exit(127);
}

/*
 * The last resort, for when the guardian is killed too. Each end of a pipe is set to send the
 * command SIGKILL when the other closes. Unlike PR_SET_PDEATHSIG, that survives a change of uid.
 */
static struct error *tether(struct command *command)
{
	bool failed = pipe2(command->tether, O_CLOEXEC);

	for (size_t i = 0; !failed && i < ARRAY_SIZE(command->tether); i++)
		failed = fcntl(command->tether[i], F_SETOWN, command->pid) ||
			 fcntl(command->tether[i], F_SETSIG, SIGKILL) ||
			 fcntl(command->tether[i], F_SETFL, O_ASYNC);
	return failed ? error_errno(ERROR_SYSTEM, errno, "cannot tie the command to perf2json")
		      : NULL;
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

	int pid = fork();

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
	command->channel = ends[0];
	command->tether[0] = command->tether[1] = -1;
	return tether(command);
}

/*
 * Waits for perf2json to die, and then kills the command's family. It holds the tether open, since
 * the children of a command that was already dead could no longer be found.
 */
static _Noreturn void be_guardian(const struct command *command, int parent)
{
	AUTO_NUMBERS struct numbers family = { 0 };
	const int first_other = 2;
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	prctl(PR_SET_NAME, "p2j-guardian");
	prctl(PR_SET_PDEATHSIG, SIGHUP);
	dup2(command->tether[0], 0);
	dup2(command->tether[1], 1);
	closefrom(first_other);
	while (getppid() == parent)
		sigwaitinfo(&all, NULL);
	numbers_add(&family, command->pid);
	family_kill(&family);
	_exit(0);
}

void command_guard(struct command *command)
{
	int parent = getpid(), pid = command->pid ? fork() : -1;

	if (!pid)
		be_guardian(command, parent);
	command->guardian = pid > 0 ? pid : 0;
}

static void dismiss_guardian(struct command *command)
{
	if (!command->guardian)
		return;
	kill(command->guardian, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(command->guardian, NULL, 0));
	command->guardian = 0;
}

/* Returns the wait status, or 0 if there is no news. */
static int await(struct command *command, int flags)
{
	int status = 0;

	if (command->ended || TEMP_FAILURE_RETRY(waitpid(command->pid, &status, flags)) <= 0)
		return 0;
	command->ended = !WIFSTOPPED(status);
	command->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	return status;
}

static void await_exec_stop(struct command *command)
{
	for (int status;
	     WIFSTOPPED(status = await(command, 0)) && status >> 16 != PTRACE_EVENT_EXEC;)
		ptrace(PTRACE_CONT, command->pid, NULL, status >> 16 ? 0L : (long)WSTOPSIG(status));
}

struct error *command_exec(struct command *command, bool hold)
{
	int code;

	if (hold && ptrace(PTRACE_SEIZE, command->pid, NULL, (long)PTRACE_O_TRACEEXEC))
		return error_hint(error_stage(error_errno(ERROR_SYSTEM, errno,
							  "cannot hold the command at its exec"),
					      STAGE_EXEC),
				  "mem:SYMBOL and remove_on_exec need ptrace for that; start the "
				  "program yourself and attach with --pid");
	send(command->channel, "", 1, MSG_NOSIGNAL);
	if (hold)
		await_exec_stop(command);
	if (TEMP_FAILURE_RETRY(read(command->channel, &code, sizeof(code))) == sizeof(code))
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

/* Returns once the command and its descendants have ended, or have been sent SIGKILL. */
static void terminate(struct command *command)
{
	AUTO_NUMBERS struct numbers family = { 0 }, left = { 0 };
	u64 end = clock_now() + GRACE;

	family_find(&family, command->pid);
	family_signal(&family, SIGTERM);
	family_signal(&family, SIGCONT);
	while ((!command_poll(command) || family_is_alive(&family)) && clock_now() < end)
		usleep(1000);
	for (size_t i = 0; i < family.count; i++)
		if (procfs_alive(PROCFS, family.items[i]))
			numbers_add(&left, family.items[i]);
	family_kill(&left);
}

bool command_stop(struct command *command)
{
	bool runs = command->pid && !command_poll(command);
	bool may_stop = !runs || !kill(command->pid, 0);

	if (runs && may_stop && command->started)
		terminate(command);
	if (runs && may_stop && !command->ended) {
		kill(command->pid, SIGKILL);
		while (WIFSTOPPED(await(command, 0)))
			;
	}
	dismiss_guardian(command);
	return may_stop;
}

void command_free(struct command *command)
{
	command_stop(command);
	if (command->pid) {
		close(command->channel);
		scope_close(&command->tether[0]);
		scope_close(&command->tether[1]);
	}
	free(command->path);
	*command = (struct command){ 0 };
}
