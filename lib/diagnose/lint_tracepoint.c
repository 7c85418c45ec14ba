/* Warnings for tracepoints that fire where the event cannot see them, or that never fire. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>

#include "lib/base/pattern.h"
#include "lib/diagnose/lint_rule.h"
#include "lib/elf/binary.h"
#include "lib/filter/lint.h"
#include "lib/host/perf_call.h"
#include "lib/host/procfs_paths.h"
#include "lib/host/signals.h"

/* With more threads than this, a hint selects by name, so that it stays readable. */
#define PIDS_IN_HINT_MAX 8

#define TRIAL_STACK_SIZE (256 << 10)

/* Whether the event is on a task, matches @glob, and was named by the user without a glob. */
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

	/* A script without a command measures its runner, for which there is no $PID. */
	if (procfs_in_pid_namespace(PROCFS) || tids->count > PIDS_IN_HINT_MAX ||
	    (is_command && !s->facts->program)) {
		AUTO_FREE char *comm =
			is_command
				? mem_strdup(basename(s->facts->program ?: program_invocation_name))
				: procfs_comm(PROCFS, tids->items[0]);

		/* Replace what is special to a glob, a JSON string or the shell with a wildcard. */
		for (char *at = comm; at && (at = strpbrk(at, "'\"\\*[!$`"));)
			*at++ = '?';
		return mem_printf("comm ~ '%.*s'", FILTER_COMM_MAX, comm ?: "*");
	}

	/*
	 * Use $PID for a command, or for one task given on the command line. In a request, the hint
	 * sets "pid" to -1, and $PID would then no longer name the task.
	 */
	if (is_command || (!s->event->where && tids->count == 1))
		return mem_strdup("pid == $PID");
	for (size_t i = 0; i < tids->count; i++)
		mem_append(&filter, "%spid == %d", i ? " || " : "", tids->items[i]);
	return filter;
}

static struct error *watch_every_cpu(const struct lint_subject *s, const char *cause)
{
	AUTO_FREE char *filter = filter_for_target(s);
	bool drop_pid = s->event->target->kind == TARGET_TASKS && !strstr(filter, "$PID");
	AUTO_FREE char *fix =
		mem_printf("%swatch every CPU and filter", drop_pid ? "drop -p or -t, and " : "");
	char quote = strchr(filter, '\'') ? '"' : '\'';

	if (!s->event->where)
		mem_append(&fix, ", with -a and --filter %c%s%c, or in a request", quote, filter,
			   quote);
	mem_append(&fix, " instead: \"pid\": -1, \"filter\": \"%s\"", filter);
	return LINT_WARNING("config", fix, "%s", cause);
}

static struct error *wakeup_is_on_task(const struct lint_subject *s)
{
	if (!is_named_on_task(s, "sched:sched_wak*") || lint_is_tracepoint(s, "sched:sched_wake_*"))
		return NULL;
	return watch_every_cpu(s, "a wakeup fires in the task that does the waking, so on one task "
				  "this event misses that task's own wakeups");
}

/* Tracepoints that are about one task, or its I/O, and fire while another task has the CPU. */
static const struct {
	const char *glob, *cause;
} fired_elsewhere[] = {
	{ "{block:block_{rq_{complete,error},bio_complete,io_done},nvme:nvme_complete_rq,"
	  "scsi:scsi_dispatch_cmd_done}",
	  "I/O completes in an interrupt" },
	{ "{timer:{,hr}timer_expire_*,irq:{irq_handler,softirq,tasklet}_{entry,exit}}",
	  "it fires in an interrupt" },
	{ "{net:{netif_receive_skb,napi_gro_receive}*,napi:napi_poll,tcp:tcp_retransmit_skb}",
	  "it fires in a softirq" },
	{ "workqueue:workqueue_execute_*", "it fires in a kernel worker" },
};

static struct error *fires_in_other_task(const struct lint_subject *s)
{
	if (is_named_on_task(s, "signal:signal_generate"))
		return watch_every_cpu(s,
				       "signal_generate fires in the sender, so on one task this "
				       "event misses the signals that others send to that task");
	if (is_named_on_task(s, "sched:sched_migrate_task"))
		return watch_every_cpu(s, "a task is moved by its waker or by the scheduler, so on "
					  "one task this event misses that task's own migrations");
	for (size_t i = 0; is_named_on_task(s, "*") && i < ARRAY_SIZE(fired_elsewhere); i++)
		if (pattern_matches(fired_elsewhere[i].glob, s->event->tracepoint))
			return LINT_WARNING(
				"config", "watch every CPU instead, with -a or \"pid\": -1",
				"%s, whichever task has the CPU, so on one task this event misses "
				"most hits, and those it sees may be for other tasks",
				fired_elsewhere[i].cause);
	return NULL;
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

/*
 * Whether a task's events are removed before it fires sched_process_exit. Stable kernels have
 * changed that order, so the version does not tell. Try it on a short-lived thread.
 */
static bool events_end_before_exit_tracepoint(u64 id)
{
	struct exit_trial trial = { id, .fd = -1 };
	pthread_t thread;
	u64 count;

	AUTO_ERROR struct error *err =
		signals_start_thread(&thread, TRIAL_STACK_SIZE, count_own_exit, &trial);

	if (!err)
		pthread_join(thread, NULL);

	AUTO_CLOSE int fd = trial.fd;

	/* pthread_join() returns before the thread is gone. Wait, but not for ever: a debugger may
	 * stop it. */
	for (int waits = 0; fd >= 0 && waits < 1000 && !syscall(SYS_tgkill, getpid(), trial.tid, 0);
	     waits++)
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

/*
 * If the tracepoint is an event probe (e:), the "SYSTEM.EVENT" that it is attached to, which the
 * caller frees. An event probe's "print fmt" is empty or starts with a space or a parenthesis, so
 * dynamic_events need not be read for any other tracepoint.
 */
static char *find_event_probe(const struct lint_subject *s)
{
	const struct trace_format *format = s->event->format;
	AUTO_FREE char *list = NULL;

	if (!format || s->event->probe || *format->print_fmt != '"' ||
	    !strchr(" (\"", format->print_fmt[1]))
		return NULL;
	error_free(tracefs_read(s->live, "dynamic_events", &list));

	AUTO_FREE char *start = mem_printf("e:%s/%s", format->system, format->name);

	for (char *rest = list; rest;) {
		char *line = strsep(&rest, "\n");

		if (!strcmp(strsep(&line, " "), start) && line)
			return mem_strdup(strsep(&line, " "));
	}
	return NULL;
}

static struct error *is_event_probe(const struct lint_subject *s)
{
	AUTO_FREE char *host = find_event_probe(s);
	char *dot = host ? strchr(host, '.') : NULL;

	if (!dot)
		return NULL;
	*dot = ':';

	AUTO_FREE char *fix =
		mem_printf("fetch the same values with a kprobe's arguments, or use %s", host);

	return LINT_WARNING("config", fix,
			    "this is an event probe (e:), and the kernel gives those only to "
			    "ftrace, so it never fires for perf");
}

static bool is_32_bit(const char *program)
{
	AUTO_BINARY struct binary *binary = NULL;

	if (program)
		error_free(binary_open(program, -1, &binary));
	return binary && binary->header.e_ident[EI_CLASS] == ELFCLASS32;
}

/* The first of @ids that runs a 32-bit program, for a message; or null. */
static char *find_32_bit(const struct numbers *ids)
{
	for (size_t i = 0; i < ids->count; i++) {
		AUTO_FREE char *program = procfs_program_path(ids->items[i]);

		if (is_32_bit(program))
			return mem_printf("process %d", ids->items[i]);
	}
	return NULL;
}

/* One warning is enough for a target, however many system calls are watched in it. */
static bool is_first_on_target(const struct lint_subject *s)
{
	for (const struct planned *p = s->p; p-- > s->plan->events;)
		if (p->event->target == s->event->target && !p->skipped && p->event->tracepoint &&
		    !fnmatch("syscalls:*", p->event->tracepoint, 0))
			return false;
	return true;
}

static struct error *task_is_32_bit(const struct lint_subject *s)
{
	const struct target *target = s->event->target;

	if (arch_host()->long_size == 4 || !lint_is_tracepoint(s, "syscalls:*") ||
	    !is_first_on_target(s))
		return NULL;

	AUTO_FREE char *who = find_32_bit(&target->pids) ?: find_32_bit(&target->tids);

	/* Check the command of a CPU-wide run too, since it is usually what the user wants to see.
	 */
	if (!who && target->kind != TARGET_TASKS && is_32_bit(s->facts->program))
		who = mem_strdup(s->facts->program);
	if (!who)
		return NULL;
	return LINT_WARNING("config", "use raw_syscalls:sys_enter and raw_syscalls:sys_exit",
			    "%s is a 32-bit program, and the kernel fires no syscalls:* tracepoint "
			    "for its system calls",
			    who);
}

static struct error *filter_misleads(const struct lint_subject *s)
{
	AUTO_FILTER struct filter filter = { 0 };

	if (!s->event->filter || !s->event->format || s->event->filter_is_exact)
		return NULL;
	filter_parse(s->event->filter, &filter);
	return filter_lint(&filter, s->event->format);
}

lint_rule *const lint_tracepoint_rules[] = {
	wakeup_is_on_task,  fires_in_other_task,  task_is_gone_by_then,
	call_never_returns, only_idle_task_fires, is_event_probe,
	filter_misleads,    task_is_32_bit,	  NULL,
};
