/* The actions `threads` and `forks`: starting the tasks, and waiting for their end. */
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/retry.h"
#include "workload/actions.h"

/* Small, so that thousands of threads fit, yet no less than any architecture's minimum. */
#define THREAD_STACK (256 << 10)

struct spawned_task {
	struct workload *workload;
	const struct action *first;
	pthread_t thread;
	int id; /* a child's pid; in a script, also a thread's tid */
};

static bool has_threads(const struct spawned *spawned)
{
	return !strcmp(spawned->action->kind->name, "threads");
}

static void *thread_main(void *context)
{
	struct spawned_task *task = context;

	if (task->workload->gate)
		task->id = (int)syscall(SYS_gettid);
	workload_run(task->workload, task->first);
	return NULL;
}

static bool start_thread(struct spawned_task *task)
{
	const sigset_t *blocked = task->workload->runner_signals;
	pthread_attr_t attr;
	sigset_t before;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, THREAD_STACK);
	if (blocked)
		pthread_sigmask(SIG_BLOCK, blocked, &before);

	int code = pthread_create(&task->thread, &attr, thread_main, task);

	if (blocked)
		pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_attr_destroy(&attr);
	errno = code;
	return !code || workload_fail(task->workload, "pthread_create");
}

static bool start_child(struct workload *w, const struct action *first, int *pid)
{
	int child = fork();

	if (!child)
		_exit(!workload_run(w, first));
	*pid = child;
	w->has_forked = true;
	return child > 0 || workload_fail(w, "fork");
}

bool spawned_start(struct spawned *spawned, struct workload *w, const struct action *action)
{
	assert(action_spawns(action));
	*spawned = (struct spawned){ action, calloc(action->number + 1, sizeof(*spawned->tasks)) };
	if (!spawned->tasks)
		return workload_fail(w, action->kind->name);
	for (; spawned->count < action->number; spawned->count++) {
		struct spawned_task *task = &spawned->tasks[spawned->count];

		*task = (struct spawned_task){ w, action + 1 };
		if (has_threads(spawned) ? !start_thread(task)
					 : !start_child(w, action + 1, &task->id))
			return false;
	}
	return true;
}

static int status_of(const siginfo_t *end)
{
	return end->si_code == CLD_EXITED ? end->si_status : 128 + end->si_status;
}

int spawned_peek(const struct spawned *spawned)
{
	for (long i = 0; !has_threads(spawned) && i < spawned->count; i++) {
		siginfo_t end = { 0 };

		waitid(P_PID, spawned->tasks[i].id, &end, WEXITED | WNOHANG | WNOWAIT);
		if (end.si_pid)
			return status_of(&end);
	}
	return -1;
}

/*
 * pthread_join() returns before the kernel has added the thread's counts to its parent's event
 * and written its last records. A script's next step must see those counts and records.
 */
static void join_thread(const struct spawned_task *task)
{
	pthread_join(task->thread, NULL);
	while (task->id && !syscall(SYS_tgkill, getpid(), task->id, 0))
		sched_yield();
}

/* A child's failure becomes the parent's, once all of them have ended. */
bool spawned_finish(struct spawned *spawned, struct workload *w)
{
	int failure = 0;

	for (long i = 0; i < spawned->count; i++) {
		siginfo_t end = { 0 };

		if (has_threads(spawned)) {
			join_thread(&spawned->tasks[i]);
			continue;
		}
		TEMP_FAILURE_RETRY(waitid(P_PID, spawned->tasks[i].id, &end, WEXITED));
		if (!end.si_pid || !status_of(&end))
			continue;
		failure = status_of(&end);

		/* Report at once: children at a `hold` would otherwise wait for ever. */
		if (w->gate)
			workload_fail_child(w, failure);
	}
	free(spawned->tasks);
	*spawned = (struct spawned){ 0 };
	return !failure || workload_fail_child(w, failure);
}

bool step_spawn(struct workload *w, const struct action *action)
{
	struct spawned spawned;
	bool started = spawned_start(&spawned, w, action);

	return spawned_finish(&spawned, w) && started;
}
