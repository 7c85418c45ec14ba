/*
 * The kernel keeps a definition while any event on it is open or mapped, and a
 * signal handler cannot know what the run's threads have. But an exec closes and
 * unmaps everything, and drops the run's lock. So the process executes itself
 * under a special name, removes what has no owner, and then ends as it would have.
 */
#include "lib/live/probe_exit.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "lib/host/procfs.h"
#include "lib/host/signals.h"
#include "lib/live/probe_table.h"

/* Followed by "s" and a signal, or by "x" and an exit status, in three digits. */
#define NAME "perf2json-remove-probes-"

static struct {
	unsigned int depth;
	int pid; /* a child that has been forked owns no probes */
	sigset_t taken;
	bool watches_exit;
} state;

static void become_remover(char how, int number)
{
	char name[] = NAME "x000", *end = name + sizeof(name) - 1;
	sigset_t all;

	if (!state.depth || getpid() != state.pid)
		return;
	end[-4] = how;
	for (int i = 1; i <= 3; i++, number /= 10)
		end[-i] = (char)('0' + number % 10);
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	execv(PROCFS "/self/exe", (char *[]){ name, NULL });
}

static _Noreturn void die_of(int number)
{
	sigset_t one;

	sigemptyset(&one);
	sigaddset(&one, number);
	signal(number, SIG_DFL);
	pthread_sigmask(SIG_UNBLOCK, &one, NULL);
	kill(getpid(), number);
	_exit(128 + number);
}

/* This runs before main(), so it serves every program that can define probes. */
__attribute__((constructor)) static void remove_if_asked(void)
{
	const char *name = program_invocation_name;
	struct strings removed = { 0 };

	if (strncmp(name, NAME, strlen(NAME)) || !name[strlen(NAME)])
		return;

	int number = (int)strtol(name + strlen(NAME) + 1, NULL, 10);

	probe_table_find_orphans(true, &removed);
	if (name[strlen(NAME)] == 'x')
		_exit(number);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	die_of(number);
}

/* The exec would wipe out what a crash has to show, so a copy of the process dumps core first. */
static void on_fatal_signal(int number)
{
	if (number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
	    number == SIGABRT) {
		int copy = (int)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);

		if (!copy)
			die_of(number);
		if (copy > 0)
			waitpid(copy, NULL, 0);
	}
	become_remover('s', number);
	die_of(number);
}

static void before_quitting(int status)
{
	become_remover('x', status & 0xff);
}

static void before_exit(int status, void *unused)
{
	(void)unused;
	before_quitting(status);
}

static bool is_fatal(int number)
{
	static const int harmless[] = { SIGCHLD, SIGCONT, SIGURG, SIGWINCH,
					SIGTSTP, SIGTTIN, SIGTTOU };

	for (size_t i = 0; i < ARRAY_SIZE(harmless); i++)
		if (number == harmless[i])
			return false;
	return true;
}

void probe_exit_arm(void)
{
	struct sigaction action = { .sa_handler = on_fatal_signal }, old;

	if (state.depth++)
		return;
	state.pid = getpid();
	state.watches_exit = state.watches_exit || !on_exit(before_exit, NULL);
	signals_before_quitting(before_quitting);
	sigfillset(&action.sa_mask);
	sigemptyset(&state.taken);
	for (int number = 1; number < NSIG; number++)
		if (is_fatal(number) && !sigaction(number, NULL, &old) &&
		    old.sa_handler == SIG_DFL && !sigaction(number, &action, NULL))
			sigaddset(&state.taken, number);
}

void probe_exit_disarm(void)
{
	struct sigaction now;

	if (--state.depth)
		return;
	for (int number = 1; number < NSIG; number++)
		if (sigismember(&state.taken, number) == 1 && !sigaction(number, NULL, &now) &&
		    now.sa_handler == on_fatal_signal)
			signal(number, SIG_DFL);
}
