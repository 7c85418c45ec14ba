/* The steps `threads` and `forks`: starting the tasks, and waiting for their end. */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload/steps.h"

/* Small, so that thousands of threads fit, yet no less than any architecture's minimum. */
#define THREAD_STACK (256 << 10)

struct crew_member {
	struct workload *workload;
	const struct action *first;
	pthread_t thread;
	int id; /* of a child; in a script, of a thread too */
};

static bool has_threads(const struct crew *crew)
{
	return !strcmp(crew->action->step->name, "threads");
}

static void *thread_main(void *context)
{
	struct crew_member *member = context;

	if (member->workload->gate)
		member->id = (int)syscall(SYS_gettid);
	workload_run(member->workload, member->first);
	return NULL;
}

static bool start_thread(struct crew_member *member)
{
	const sigset_t *blocked = member->workload->runner_signals;
	pthread_attr_t attr;
	sigset_t before;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, THREAD_STACK);
	if (blocked)
		pthread_sigmask(SIG_BLOCK, blocked, &before);

	int code = pthread_create(&member->thread, &attr, thread_main, member);

	if (blocked)
		pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_attr_destroy(&attr);
	errno = code;
	return !code || workload_fail(member->workload, "pthread_create");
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

bool crew_start(struct crew *crew, struct workload *w, const struct action *action)
{
	*crew = (struct crew){ action, calloc(action->number + 1, sizeof(*crew->members)) };
	if (!crew->members)
		return workload_fail(w, action->step->name);
	for (; crew->count < action->number; crew->count++) {
		struct crew_member *member = &crew->members[crew->count];

		*member = (struct crew_member){ w, action + 1 };
		if (has_threads(crew) ? !start_thread(member)
				      : !start_child(w, action + 1, &member->id))
			return false;
	}
	return true;
}

static int status_of(const siginfo_t *end)
{
	return end->si_code == CLD_EXITED ? end->si_status : 128 + end->si_status;
}

int crew_peek(const struct crew *crew)
{
	for (long i = 0; !has_threads(crew) && i < crew->count; i++) {
		siginfo_t end = { 0 };

		waitid(P_PID, crew->members[i].id, &end, WEXITED | WNOHANG | WNOWAIT);
		if (end.si_pid)
			return status_of(&end);
	}
	return -1;
}

/*
 * pthread_join() returns before the kernel has added the thread's counts to its parent's event
 * and written its last records. A script's next step must find that done.
 */
static void join_thread(const struct crew_member *member)
{
	pthread_join(member->thread, NULL);
	while (member->id && !syscall(SYS_tgkill, getpid(), member->id, 0))
		sched_yield();
}

/* A child's failure becomes the parent's, once all of them have ended. */
bool crew_finish(struct crew *crew, struct workload *w)
{
	int failure = 0;

	for (long i = 0; i < crew->count; i++) {
		siginfo_t end = { 0 };

		if (has_threads(crew)) {
			join_thread(&crew->members[i]);
			continue;
		}
		TEMP_FAILURE_RETRY(waitid(P_PID, crew->members[i].id, &end, WEXITED));
		if (!end.si_pid || !status_of(&end))
			continue;
		failure = status_of(&end);

		/* The others may be at a hold, where they would wait for this one for ever. */
		if (w->gate)
			workload_fail_child(w, failure);
	}
	free(crew->members);
	*crew = (struct crew){ 0 };
	return !failure || workload_fail_child(w, failure);
}

bool step_crew(struct workload *w, const struct action *action)
{
	struct crew crew;
	bool started = crew_start(&crew, w, action);

	return crew_finish(&crew, w) && started;
}
