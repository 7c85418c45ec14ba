#include "lib/live/probe_exit.h"

#include <assert.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "lib/host/processes.h"
#include "lib/host/signals.h"
#include "lib/live/probe_table.h"

#define REMOVER_OPTION "--remove-probes-then"
#define LIBRARY_EXIT_STATUS 3 /* that of any failure of the system */

static struct {
	bool can_exec; /* main() understands REMOVER_OPTION */
	unsigned int depth;
	int pid; /* of the process that owns the probes, which a forked child does not */
	sigset_t caught;
	bool watches_exit;
} state;

/* Runs in signal handlers, so it formats @number without printf(). */
static void become_remover(char *how, int number)
{
	char digits[] = { (char)('0' + number / 100), (char)('0' + number / 10 % 10),
			  (char)('0' + number % 10), '\0' };
	sigset_t all;

	if (!state.can_exec || !state.depth || getpid() != state.pid)
		return;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	execv(PROCESSES_OWN_PROGRAM, (char *[]){ "perf2json", REMOVER_OPTION, how, digits, NULL });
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

void probe_exit_main(int argc, char **argv)
{
	struct strings removed = { 0 };

	state.can_exec = true;
	if (argc != 4 || strcmp(argv[1], REMOVER_OPTION))
		return;

	int number = (int)strtol(argv[3], NULL, 10);

	probe_table_find_orphans(true, &removed);
	if (!strcmp(argv[2], "exit"))
		_exit(number);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	die_of(number);
}

/* The exec would lose the core dump of a crash, so a copy of the process dumps core first. */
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
	become_remover("signal", number);
	die_of(number);
}

static void before_quitting(int status)
{
	become_remover("exit", status & 0xff);
}

/* While probes exist, exit() is called only by a library that gives up, as for want of memory. */
static void before_exit(void)
{
	before_quitting(LIBRARY_EXIT_STATUS);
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
	state.watches_exit = state.watches_exit || !atexit(before_exit);
	signals_before_quitting(before_quitting);
	sigfillset(&action.sa_mask);
	sigemptyset(&state.caught);
	for (int number = 1; number < NSIG; number++)
		if (is_fatal(number) && !sigaction(number, NULL, &old) &&
		    old.sa_handler == SIG_DFL && !sigaction(number, &action, NULL))
			sigaddset(&state.caught, number);
}

void probe_exit_disarm(void)
{
	struct sigaction now;

	assert(state.depth);
	if (--state.depth)
		return;
	for (int number = 1; number < NSIG; number++)
		if (sigismember(&state.caught, number) == 1 && !sigaction(number, NULL, &now) &&
		    now.sa_handler == on_fatal_signal)
			signal(number, SIG_DFL);
}
