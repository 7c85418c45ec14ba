#include "lib/script/runner_signals.h"

#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include "lib/script/runner_lock.h"
#include "lib/script/runner_steps.h"

static struct channel *channel;
static _Thread_local struct runner *runner;

/* The id of a thread's CPU-time clock encodes its tid. */
int runner_own_tid(void)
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
	caught->tid = runner_own_tid();
	caught->fd = info->si_fd;
	__builtin_memcpy(&caught->trap, &info->si_addr, sizeof(caught->trap));
	caught->filled = true;
}

/* The calling task's struct runner. Null in a thread or child that a work step has started. */
static struct runner *own_runner(void)
{
	return runner && runner->tasks[runner->task].tid == runner_own_tid() ? runner : NULL;
}

/* Whether the task has done nothing since its last signal: its registers are the same. */
static bool is_stuck(struct runner *r, const ucontext_t *context)
{
	const u8 *registers = (const u8 *)&context->uc_mcontext;
	u8 difference = 0;

	for (size_t i = 0; i < sizeof(r->registers); i++) {
		difference |= r->registers[i] ^ registers[i];
		r->registers[i] = registers[i];
	}
	return !difference && !r->waiting;
}

static void take_handler_steps(struct runner *r, struct runner_fd *fd)
{
	runner_lock(r);
	if (fd->handler)
		runner_take_steps(r, fd->handler, r->setup.script->steps[fd->handler - 1].end,
				  fd->signals_handled++);
	runner_unlock(r);
}

/*
 * A handler's steps may raise the next signal. After RUNNER_SIGNALS_MAX rounds, add enough to
 * ->step_signals to end that loop.
 */
void runner_run_handlers(struct runner *r)
{
	for (u64 rounds = 1; r->pending_taken != r->pending_added && !r->is_handling; rounds++) {
		int saved = errno;

		r->is_handling = true;
		if (rounds == RUNNER_SIGNALS_MAX)
			channel->step_signals += RUNNER_SIGNALS_MAX;
		if (r->pending_taken != r->pending_added)
			take_handler_steps(r->for_handler,
					   r->pending[r->pending_taken++ % PENDING_MAX]);
		r->is_handling = false;
		errno = saved;
	}
}

/*
 * Queues the handler steps of the fd, and takes them at once unless the interrupted task holds the
 * lock. In that case runner_unlock() takes them.
 */
static void handle(struct runner *r, int fd_number)
{
	for (struct runner_fd *fd = r->fds; fd < r->fds + r->setup.fd_count; fd++) {
		if (fd->number != fd_number || !fd->handler)
			continue;
		if (r->pending_added - r->pending_taken == PENDING_MAX)
			channel->step_signals += RUNNER_SIGNALS_MAX;
		else
			r->pending[r->pending_added++ % PENDING_MAX] = fd;
		break;
	}
	if (!runner_has_lock(r))
		runner_run_handlers(r);
}

/*
 * The return from a handler is a system call, which an event may sample, and so signal again. After
 * RUNNER_SIGNALS_MAX signals in one step, the signal stays blocked to end that loop.
 */
static void on_event_signal(int number, siginfo_t *info, void *context)
{
	struct runner *r = own_runner();
	bool counts = number == SIGTRAP || (r && is_stuck(r, context));
	u64 count = counts ? ++channel->step_signals : channel->step_signals;
	bool is_from_fd = number != SIGTRAP && info->si_code > 0 && info->si_code != SI_KERNEL;

	if (count <= RUNNER_SIGNALS_MAX)
		queue_signal(channel, info);
	if (count >= RUNNER_SIGNALS_MAX)
		sigaddset(&((ucontext_t *)context)->uc_sigmask, number);
	else if (r && r->for_handler && is_from_fd)
		handle(r, info->si_fd);
}

/*
 * SIGTERM stops the runner in good order if perf2json has set ->stop. In any other case or task, it
 * ends the process at once.
 */
static void on_stop(int number, siginfo_t *info UNUSED, void *context UNUSED)
{
	struct runner *r = own_runner();

	if (!channel->stop || !r || r->task != THE_RUNNER)
		syscall(SYS_exit_group, 128 + number);
	else if (!runner_has_lock(r) && !r->stopping)
		runner_stop(r);
}

/* Handler steps may block, so in a script that has any, SIGTERM is not masked during a handler. */
static void catch_signal(struct runner *r, int number, void (*handler)(int, siginfo_t *, void *))
{
	struct sigaction action = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_RESTART };

	sigfillset(&action.sa_mask);
	if (r->for_handler)
		sigdelset(&action.sa_mask, SIGTERM);
	sigaction(number, &action, NULL);
	if (number != SIGTRAP)
		sigaddset(&r->all->own_signals, number);
}

void runner_take_signals(struct runner *r)
{
	runner = r;
}

void runner_catch_signals(struct runner *r)
{
	const struct script *script = r->setup.script;
	sigset_t none;

	channel = r->channel;
	runner_take_signals(r);
	sigemptyset(&r->all->own_signals);
	for (const struct step *step = script->steps; step < script->steps + script->count;
	     step++) {
		if (step->id != STEP_signal && step->id != STEP_kill)
			continue;
		if (signal_is_caught(step_signal(step)))
			catch_signal(r, step_signal(step), on_event_signal);
		else
			signal(step_signal(step), SIG_DFL); /* our caller may have had it ignored */
	}
	catch_signal(r, SIGTERM, on_stop);
	catch_signal(r, SIGTRAP, on_event_signal);

	/* The kernel falls back on SIGIO when the queue of real-time signals is full. */
	catch_signal(r, SIGIO, on_event_signal);
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}
