#include "lib/script/runner_lock.h"

#include <errno.h>
#include <sys/syscall.h>

#include "lib/script/runner_signals.h"
#include "lib/script/runner_tasks.h"

/*
 * After this many spins, which take a good part of a second, check if the lock's holder has died.
 */
#define SPINS_PER_LOOK BIT(28)

static bool is_doomed(const struct runner *r, size_t task)
{
	return r->tasks[r->tasks[task].process].is_doomed;
}

static _Noreturn void await_death(void)
{
	sigset_t fatal;

	sigfillset(&fatal);
	for (int number = 1; number <= SIGRTMAX; number++)
		if (signal_is_fatal(number))
			sigdelset(&fatal, number);
	for (;;)
		sigsuspend(&fatal);
}

/*
 * Kills the runner if the lock's holder has died, since it may have left half an entry in the log.
 */
static void end_if_holder_died(const struct runner *r, unsigned int holder)
{
	int saved = errno;

	if (runner_task_has_died(r, holder - 1) && r->shared->lock == holder &&
	    !is_doomed(r, holder - 1))
		syscall(SYS_kill, r->tasks[THE_RUNNER].pid, SIGKILL);
	errno = saved;
}

/*
 * A task whose process is about to end (->is_doomed) does nothing more under the lock, so another
 * task may take the lock from it.
 */
void runner_lock(struct runner *r)
{
	unsigned int own = r->task + 1;

	for (u64 spins = 1;; spins++) {
		unsigned int holder = r->shared->lock;

		if (is_doomed(r, r->task) || r->shared->has_left)
			await_death();
		if ((!holder || is_doomed(r, holder - 1)) &&
		    atomic_compare_exchange_strong(&r->shared->lock, &holder, own) &&
		    !is_doomed(r, r->task))
			return;
		if (holder && spins % SPINS_PER_LOOK == 0)
			end_if_holder_died(r, holder);
	}
}

void runner_unlock(struct runner *r)
{
	r->shared->lock = 0;
	if (r->task == THE_RUNNER && r->channel->stop && !r->own->stopping)
		runner_stop(r->own);
	runner_run_handlers(r->own);
}
