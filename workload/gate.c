/*
 * The action `hold`. Each task adds itself to the gate's count and sleeps on a futex. The
 * runner goes on with the script once every task is asleep on that futex.
 */
#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "workload/actions.h"

enum {
	FUTEX_WAIT = 0,
	FUTEX_WAKE = 1,
	FUTEX_CMP_REQUEUE = 4
};

/* How often the runner looks whether a child has died on its way to the gate. */
static const struct timespec poll_interval = { .tv_nsec = 100000000 };

static void wake_all(atomic_int *word)
{
	syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

static void open_gate(struct workload_gate *gate)
{
	gate->arrived = 0;
	gate->round++;
	wake_all(&gate->round);
}

/* Keeps the first failure, releases the waiting tasks, and wakes the runner. Returns false. */
static bool record_failure(struct workload_gate *gate, const char *what, int code, int status)
{
	if (atomic_exchange(&gate->failed, true))
		return false;
	gate->code = code;
	gate->status = status;
	snprintf(gate->what, sizeof(gate->what), "%s", what);
	open_gate(gate);
	wake_all(&gate->arrived);
	return false;
}

bool workload_fail(struct workload *w, const char *what)
{
	if (w->gate)
		return record_failure(w->gate, what, errno, 0);
	fprintf(stderr, "perf2json-workload: %s: %s\n", what, strerror(errno));
	_exit(1);
}

bool workload_fail_child(struct workload *w, int status)
{
	if (w->gate)
		return record_failure(w->gate, "forks", ECHILD, status);
	_exit(status);
}

bool step_hold(struct workload *w, const struct action *action UNUSED)
{
	struct workload_gate *gate = w->gate;
	int round = gate->round;

	gate->arrived++;
	wake_all(&gate->arrived);
	while (!gate->failed && gate->round == round)
		syscall(SYS_futex, &gate->round, FUTEX_WAIT, round, NULL, NULL, 0);
	return !gate->failed;
}

/* Requeueing a futex onto itself changes nothing, and returns the number of sleepers. */
static long count_sleepers(struct workload_gate *gate)
{
	return syscall(SYS_futex, &gate->round, FUTEX_CMP_REQUEUE, 0, (long)INT_MAX, &gate->round,
		       (int)gate->round);
}

static bool await_sleepers(struct workload *w, long tasks)
{
	struct workload_gate *gate = w->gate;

	while (!gate->failed) {
		int arrived = gate->arrived, status;

		if (arrived == tasks && count_sleepers(gate) == tasks)
			return true;
		if (arrived == tasks)
			sched_yield();
		else if (!syscall(SYS_futex, &gate->arrived, FUTEX_WAIT, arrived, &poll_interval,
				  NULL, 0))
			continue;
		if ((status = spawned_peek(&w->spawned)) >= 0)
			workload_fail_child(w, status);
	}
	return false;
}

/* Runs actions in the runner's own thread, up to a `hold`, `threads` or `forks`. */
static enum workload_progress advance_alone(struct workload *w)
{
	while (w->next->kind) {
		const struct action *action = w->next++;

		if (action->kind->run == step_hold)
			return WORKLOAD_HELD;
		if (action_spawns(action)) {
			spawned_start(&w->spawned, w, action);
			break;
		}
		if (!action->kind->run(w, action))
			return WORKLOAD_FAILED;
	}
	return WORKLOAD_DONE;
}

enum workload_progress workload_advance(struct workload *w)
{
	if (w->spawned.action) {
		open_gate(w->gate);
	} else {
		enum workload_progress progress = advance_alone(w);

		if (!w->spawned.action)
			return progress;
	}

	const struct action *hold = workload_find(w->next, "hold");

	if (hold && hold->tasks && await_sleepers(w, hold->tasks)) {
		w->next = hold + 1;
		return WORKLOAD_HELD;
	}
	spawned_finish(&w->spawned, w);
	return w->gate->failed ? WORKLOAD_FAILED : WORKLOAD_DONE;
}
