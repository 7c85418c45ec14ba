#include "lib/host/signals.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#include "lib/base/clock.h"

/* timeout(1) and some shells deliver one request to stop as two signals, this close together. */
#define ECHO_TIME (50 * NS_PER_MS)

/* All but SIGUSR2 and SIGCHLD stop the run. Unhandled, they could kill perf2json in mid-line. */
static const int handled[] = { SIGINT,	SIGTERM, SIGHUP, SIGQUIT, SIGXCPU, SIGALRM, SIGVTALRM,
			       SIGPROF, SIGIO,	 SIGPWR, SIGUSR1, SIGUSR2, SIGCHLD };

static struct {
	int fd;
	struct signal_options options;
	sigset_t old_mask;
	struct sigaction old_actions[ARRAY_SIZE(handled)];
	atomic_int stop_level;
	atomic_bool dump_wanted, saw_ctrl_c;
	u64 raised_at;
	void (*before_quitting)(int status);
} state = { .fd = -1 };

static sigset_t handled_set(void)
{
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(handled); i++)
		sigaddset(&set, handled[i]);
	return set;
}

/*
 * A signal within ECHO_TIME of the previous one is ignored. At STOP_ABANDON the pause is a whole
 * second, since the next signal ends the process and may leave half a line.
 */
static void raise_stop_level(void)
{
	u64 now = clock_now(), pause = state.stop_level == STOP_FLUSH ? ECHO_TIME : NS_PER_SECOND;

	if (state.stop_level && now - state.raised_at < pause)
		return;
	if (state.stop_level == STOP_ABANDON) {
		if (state.before_quitting)
			state.before_quitting(128 + SIGINT);
		_exit(128 + SIGINT);
	}
	state.raised_at = now;
	if (++state.stop_level == STOP_ABANDON && state.options.abandon)
		state.options.abandon(state.options.context);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	int saved = errno;

	(void)context;
	if (number == SIGINT && info->si_code == SI_KERNEL)
		state.saw_ctrl_c = true;
	if (number == SIGUSR2)
		state.dump_wanted = true;
	else if (number != SIGCHLD)
		raise_stop_level();
	eventfd_write(state.fd, 1);
	errno = saved;
}

/* With SIGCHLD ignored, the kernel would discard the command's status. */
static bool overrides_ignoring(int number)
{
	if (number == SIGINT || number == SIGTERM)
		return state.options.even_if_ignored;
	return number == SIGCHLD || number == SIGUSR2;
}

struct error *signals_take(const struct signal_options *options)
{
	struct sigaction action = { .sa_sigaction = on_signal,
				    .sa_flags = SA_RESTART | SA_SIGINFO };

	state.options = *options;
	if (state.fd >= 0)
		return NULL;
	state.fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (state.fd < 0)
		return error_errno(ERROR_SYSTEM, errno, "cannot set up signals");
	action.sa_mask = handled_set();
	for (size_t i = 0; i < ARRAY_SIZE(handled); i++) {
		sigaction(handled[i], NULL, &state.old_actions[i]);
		if (state.old_actions[i].sa_handler != SIG_IGN || overrides_ignoring(handled[i]))
			sigaction(handled[i], &action, NULL);
	}
	pthread_sigmask(SIG_UNBLOCK, &action.sa_mask, &state.old_mask);
	return NULL;
}

void signals_before_quitting(void (*call)(int status))
{
	state.before_quitting = call;
}

void signals_restore(void)
{
	if (state.fd < 0)
		return;
	pthread_sigmask(SIG_SETMASK, &state.old_mask, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(handled); i++)
		sigaction(handled[i], &state.old_actions[i], NULL);
	scope_close(&state.fd);
}

void signals_finish(void)
{
	sigset_t blocked = handled_set();

	pthread_sigmask(SIG_BLOCK, &blocked, NULL);
	scope_close(&state.fd);
}

enum stop_level signals_stop_level(void)
{
	return state.stop_level;
}

bool signals_saw_ctrl_c(void)
{
	return state.saw_ctrl_c;
}

bool signals_dump_wanted(void)
{
	return atomic_exchange(&state.dump_wanted, false);
}

int signals_fd(void)
{
	return state.fd;
}

void signals_clear_fd(void)
{
	eventfd_t count;

	eventfd_read(state.fd, &count);
}

struct error *signals_start_thread(pthread_t *thread, size_t stack_size, void *(*start)(void *),
				   void *context)
{
	pthread_attr_t attributes;
	sigset_t blocked = handled_set(), old;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, stack_size);
	pthread_sigmask(SIG_BLOCK, &blocked, &old);

	int code = pthread_create(thread, &attributes, start, context);

	pthread_sigmask(SIG_SETMASK, &old, NULL);
	pthread_attr_destroy(&attributes);
	return code ? error_hint(error_errno(ERROR_SYSTEM, code, "cannot start a thread"),
				 "raise ulimit -v or ulimit -u")
		    : NULL;
}
