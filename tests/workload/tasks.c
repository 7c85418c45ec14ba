/* Steps that start, change and end tasks, and that meet the world outside. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/workload/workload.h"

/* Small, so that thousands of threads fit, yet no less than any architecture's minimum. */
#define THREAD_STACK (256 << 10)

static void *thread_main(void *action)
{
	plan_run(action);
	return NULL;
}

void step_threads(struct action *action)
{
	pthread_t *threads = calloc(action->number + 1, sizeof(*threads));
	pthread_attr_t attr;

	if (!threads)
		die("threads");
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, THREAD_STACK);
	for (long i = 0; i < action->number; i++) {
		errno = pthread_create(&threads[i], &attr, thread_main, action + 1);
		if (errno)
			die("pthread_create");
	}
	for (long i = 0; i < action->number; i++)
		pthread_join(threads[i], NULL);
	free(threads);
}

/* A child's failure becomes the parent's, once all of them have ended. */
void step_forks(struct action *action)
{
	int status, failure = 0;

	for (long i = 0; i < action->number; i++) {
		pid_t child = fork();

		if (child < 0)
			die("fork");
		if (!child) {
			plan_run(action + 1);
			_exit(0);
		}
	}
	while (waitpid(-1, &status, __WNOTHREAD) > 0)
		if (status)
			failure = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	if (failure)
		_exit(failure);
}

/* By its real path, since the task is named after the path's last part. */
void step_exec(struct action *action)
{
	char **argv = action->rest - 1;

	argv[0] = program_invocation_name;
	execv(own_path(), argv);
	die(own_path());
}

void step_exit(struct action *action)
{
	_exit((int)action->number);
}

void step_name(struct action *action)
{
	if (prctl(PR_SET_NAME, action->text))
		die("name");
}

void step_unshare(struct action *action)
{
	(void)action;
	if (unshare(CLONE_NEWUTS))
		die("unshare");
}

void step_ready(struct action *action)
{
	int fd;

	if (atomic_fetch_add(&action->arrived, 1) + 1 < action->tasks)
		return;
	fd = open(action->text, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
	if (fd < 0)
		die(action->text);
	close(fd);
}

/* The more tasks wait, the less often each looks, so that together they leave the CPUs idle. */
void step_await(struct action *action)
{
	long pause_us = action->tasks < 2000 ? 5000 + 200 * action->tasks : 400000;

	while (access(action->text, F_OK))
		usleep(pause_us);
}
