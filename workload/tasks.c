/* Actions that change or end a task, and that synchronise with other programs through files. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "workload/actions.h"

/* Executes the real path, since /proc/self/exe would name the task "exe". */
bool step_exec(struct workload *w, const struct action *action)
{
	char **argv = action->rest - 1;
	char own[PATH_MAX] = "", gate[48];

	if (!w->program && readlink("/proc/self/exe", own, sizeof(own) - 1) < 0)
		return workload_fail(w, "/proc/self/exe");
	if (w->gate) {
		snprintf(gate, sizeof(gate), "%d:%ld", w->gate_fd, w->gate_offset);
		setenv(WORKLOAD_GATE_VARIABLE, gate, true);
	}
	argv[0] = w->program ? (char *)w->program : program_invocation_name;
	execv(w->program ? w->program : own, argv);
	return workload_fail(w, "exec");
}

bool step_exit(struct workload *w UNUSED, const struct action *action)
{
	_exit((int)action->number);
}

bool step_prctl(struct workload *w, const struct action *action)
{
	if (prctl(action->number ? PR_TASK_PERF_EVENTS_ENABLE : PR_TASK_PERF_EVENTS_DISABLE))
		return workload_fail(w, "prctl");
	return true;
}

bool step_name(struct workload *w, const struct action *action)
{
	if (prctl(PR_SET_NAME, action->text))
		return workload_fail(w, "name");
	return true;
}

bool step_unshare(struct workload *w, const struct action *action UNUSED)
{
	if (unshare(CLONE_NEWUTS))
		return workload_fail(w, "unshare");
	return true;
}

bool step_ready(struct workload *w, const struct action *action)
{
	int fd;

	if (atomic_fetch_add(&w->arrived[action - w->actions], 1) + 1 < action->tasks)
		return true;
	fd = open(action->text, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
	if (fd < 0)
		return workload_fail(w, action->text);
	close(fd);
	return true;
}

/* Polls less often when more tasks are waiting, so that together they leave the CPUs idle. */
bool step_await(struct workload *w UNUSED, const struct action *action)
{
	long pause_us = action->tasks < 2000 ? 5000 + 200 * action->tasks : 400000;

	while (access(action->text, F_OK))
		usleep(pause_us);
	return true;
}
