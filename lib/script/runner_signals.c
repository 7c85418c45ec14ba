#include "lib/script/runner_signals.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <ucontext.h>

static struct runner *runner;

/* gettid() without a system call: the id of a thread's CPU-time clock encodes its tid. */
static int own_tid(void)
{
	clockid_t clock = 0;

	pthread_getcpuclockid(pthread_self(), &clock);
	return ~(clock >> 3);
}

static void queue_signal(struct channel *c, const siginfo_t *info)
{
	u64 turn = c->signals_queued++;
	struct caught_signal *caught = &c->signals[turn % CHANNEL_SIGNALS];

	while (turn - c->signals_taken >= CHANNEL_SIGNALS)
		;
	caught->number = info->si_signo;
	caught->code = info->si_code;
	caught->tid = own_tid();
	caught->fd = info->si_fd;
	__builtin_memcpy(&caught->trap, &info->si_addr, sizeof(caught->trap));
	caught->filled = true;
}

/* Whether the runner has done nothing since the last signal: its registers are the same. */
static bool is_stuck(const ucontext_t *context)
{
	const u8 *registers = (const u8 *)&context->uc_mcontext;
	static u8 before[sizeof(context->uc_mcontext)];
	u8 difference = 0;

	for (size_t i = 0; i < sizeof(before); i++) {
		difference |= before[i] ^ registers[i];
		before[i] = registers[i];
	}
	return !difference && !runner->waiting;
}

/*
 * The return from a handler is a system call, which an event may sample, and so signal again. After
 * RUNNER_SIGNALS_MAX signals in one step, the signal stays blocked to end that loop.
 */
static void on_event_signal(int number, siginfo_t *info, void *context)
{
	struct channel *c = runner->channel;
	bool counts = number == SIGTRAP || is_stuck(context);
	u64 count = counts ? ++c->step_signals : 0;

	if (count <= RUNNER_SIGNALS_MAX)
		queue_signal(c, info);
	if (count >= RUNNER_SIGNALS_MAX)
		sigaddset(&((ucontext_t *)context)->uc_sigmask, number);
}

/* Unless perf2json is stopping the runner itself, SIGTERM ends the process, as by default. */
static void on_stop(int number, siginfo_t *info UNUSED, void *context UNUSED)
{
	if (!runner->channel->stop || own_tid() != runner->pid)
		syscall(SYS_exit_group, 128 + number);
	if (!runner->busy && !runner->stopping)
		runner_stop(runner);
}

static void catch_signal(int number, void (*handler)(int, siginfo_t *, void *))
{
	struct sigaction action = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_RESTART };

	sigfillset(&action.sa_mask);
	sigaction(number, &action, NULL);
	if (number != SIGTRAP)
		sigaddset(&runner->own_signals, number);
}

void runner_catch_signals(struct runner *r)
{
	const struct script *script = r->setup.script;
	sigset_t none;

	runner = r;
	r->pid = own_tid();
	sigemptyset(&r->own_signals);
	catch_signal(SIGTERM, on_stop);
	catch_signal(SIGTRAP, on_event_signal);

	/* The kernel falls back on SIGIO when the queue of real-time signals is full. */
	catch_signal(SIGIO, on_event_signal);
	for (size_t i = 0; i < script->count; i++)
		if (script->steps[i].id == STEP_signal)
			catch_signal(step_signal(&script->steps[i]), on_event_signal);
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}
