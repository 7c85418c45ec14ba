/* Warnings for tracepoints that fire where the event cannot see them, or that never fire. */
#include <pthread.h>
#include <signal.h>
#include <string.h>

#include "lib/diagnose/lint_rule.h"
#include "lib/host/perf_call.h"
#include "lib/host/procfs.h"
#include "lib/trace/filter.h"

/* With more threads than this, a hint selects by name, so that it stays readable. */
#define PIDS_IN_HINT_MAX 8

#define TRIAL_STACK_SIZE (256 << 10)

/* A glob takes in events that make no sense on its target, and nobody expects samples of those. */
static bool is_named_on_task(const struct lint_subject *s, const char *glob)
{
	return lint_is_tracepoint(s, glob) && target_is_task(s->event->target) && !s->event->glob;
}

/* A filter on the fields "pid" and "comm" of a scheduler event that keeps the target's tasks. */
static char *filter_for_target(const struct lint_subject *s)
{
	const struct numbers *tids = &s->event->target->subjects;
	bool is_command = s->event->target->kind == TARGET_COMMAND;
	char *filter = NULL;

	if (procfs_in_pid_namespace(PROCFS) || tids->count > PIDS_IN_HINT_MAX) {
		AUTO_FREE char *comm = is_command ? mem_strdup(basename(s->facts->program ?: ""))
						  : procfs_comm(PROCFS, tids->items[0]);

		/* The filter stands inside a JSON string, and has no escapes of its own. */
		for (char *at = comm; at && (at = strpbrk(at, "'\"\\*[!"));)
			*at++ = '?';
		return mem_printf("comm ~ '%.*s'", FILTER_COMM_MAX, comm ?: "*");
	}
	if (is_command)
		return mem_strdup("pid == $PID");
	for (size_t i = 0; i < tids->count; i++)
		mem_append(&filter, "%spid == %d", i ? " || " : "", tids->items[i]);
	return filter;
}

static struct error *watch_every_cpu(const struct lint_subject *s, const char *cause)
{
	AUTO_FREE char *filter = filter_for_target(s);
	AUTO_FREE char *fix =
		mem_printf("%swatch every CPU and filter instead: \"pid\": -1, \"filter\": \"%s\"",
			   s->event->target->kind == TARGET_TASKS ? "drop -p or -t, " : "", filter);

	return LINT_WARNING("config", fix, "%s", cause);
}

static struct error *wakeup_is_on_task(const struct lint_subject *s)
{
	if (!is_named_on_task(s, "sched:sched_wak*") || lint_is_tracepoint(s, "sched:sched_wake_*"))
		return NULL;
	return watch_every_cpu(s, "a wakeup fires in the task that does the waking, so on one task "
				  "this event misses that task's own wakeups");
}

struct exit_trial {
	u64 tracepoint_id;
	int tid, fd;
};

static void *count_own_exit(void *context)
{
	struct exit_trial *trial = context;
	struct perf_call call = perf_dummy_call();

	call.attr.type = PERF_TYPE_TRACEPOINT;
	call.attr.config = trial->tracepoint_id;
	call.attr.flags = 0;
	trial->tid = gettid();
	trial->fd = perf_open(&call);
	return NULL;
}

/* Stable kernels have changed the order of the two, so no version number tells it. */
static bool events_end_before_exit_tracepoint(u64 id)
{
	struct exit_trial trial = { id, .fd = -1 };
	pthread_attr_t attributes;
	pthread_t thread;
	u64 count;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, TRIAL_STACK_SIZE);
	if (!pthread_create(&thread, &attributes, count_own_exit, &trial))
		pthread_join(thread, NULL);
	pthread_attr_destroy(&attributes);

	AUTO_CLOSE int fd = trial.fd;

	/* The join returns while the thread is still on its way out. A debugger may hold it there.
	 */
	for (int waits = 0; fd >= 0 && waits < 1000 && !tgkill(getpid(), trial.tid, 0); waits++)
		usleep(100);
	return fd >= 0 && read(fd, &count, sizeof(count)) == sizeof(count) && !count;
}

static struct error *task_is_gone_by_then(const struct lint_subject *s)
{
	if (is_named_on_task(s, "sched:sched_process_free"))
		return watch_every_cpu(s, "a task is freed after it has ended, so an event on that "
					  "task never sees it");
	if (!is_named_on_task(s, "sched:sched_process_exit") ||
	    !events_end_before_exit_tracepoint(s->attr->config))
		return NULL;
	return watch_every_cpu(s, "this kernel takes a task's events off before it fires "
				  "sched_process_exit, so an event on that task never sees it");
}

static struct error *call_never_returns(const struct lint_subject *s)
{
	if (s->event->glob || (!lint_is_tracepoint(s, "syscalls:sys_exit_exit") &&
			       !lint_is_tracepoint(s, "syscalls:sys_exit_exit_group")))
		return NULL;

	const char *call = s->event->tracepoint + strlen("syscalls:sys_exit_");
	AUTO_FREE char *fix = mem_printf("use syscalls:sys_enter_%s", call);

	return LINT_WARNING("config", fix, "%s() does not return, so this event never fires", call);
}

static struct error *only_idle_task_fires(const struct lint_subject *s)
{
	if (!is_named_on_task(s, "power:cpu_idle*"))
		return NULL;
	return LINT_WARNING(
		"config", "watch every CPU instead: \"pid\": -1",
		"only the idle task fires this event, so on another task it never fires");
}

lint_rule *const lint_tracepoint_rules[] = {
	wakeup_is_on_task, task_is_gone_by_then, call_never_returns, only_idle_task_fires, NULL,
};
