#include "lib/capture/feedback.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include "lib/base/pattern.h"
#include "lib/host/procfs.h"
#include "lib/host/readers.h"

/* Each hidden thread adds some 25 bytes to a filter, and a whole filter must fit in a page. */
#define HIDDEN_THREADS_MAX 96

/* The calls that a program makes to wait for a line, take it and pass it on. */
static bool is_reader_call(const char *tracepoint)
{
	return pattern_matches(
		"{raw_syscalls:*,syscalls:sys_{enter,exit}_{read{,v},write{,v},{,p}poll,"
		"{,p}select{,6},epoll_{,p}wait{,2},recv{from,msg},send{to,msg},splice,"
		"copy_file_range,futex,ioctl,rt_sigprocmask,io_uring_enter}}",
		tracepoint);
}

/* A filter that picks tasks by name or pid may be meant for the reader itself. */
static bool picks_tasks(const char *filter)
{
	for (const char *at = filter; at && (at = strstr(at, "comm"));) {
		at += strlen(fnmatch("common_pid*", at, 0) ? "comm" : "common_pid");
		if (pattern_matches("{==,~}*", at + strspn(at, " ")))
			return true;
	}
	return false;
}

static bool sees_readers(const struct event *event)
{
	return !target_is_task(event->target) && attr_samples(&event->attr) && event->tracepoint &&
	       is_reader_call(event->tracepoint) && !picks_tasks(event->filter);
}

/*
 * Whether each sample makes output that another process reads. Only then can tracing that reader
 * make ever more samples. Rows and folded stacks are totals, which must include the reader's calls.
 */
static bool prints_each_sample(const struct options *options, int output_fd)
{
	struct stat output;

	return !options_add_up(options) && options->format != FORMAT_FOLDED &&
	       !fstat(output_fd, &output) &&
	       (S_ISFIFO(output.st_mode) || S_ISSOCK(output.st_mode) || isatty(output_fd));
}

static void list_tasks(const struct numbers *pids, struct numbers *tasks)
{
	for (size_t i = 0; i < pids->count; i++) {
		error_free(procfs_threads(PROCFS, pids->items[i], tasks));
		procfs_children(PROCFS, pids->items[i], tasks);
	}
	numbers_sort(tasks);
}

void feedback_hide_readers(struct feedback *feedback, struct session *s, int output_fd)
{
	struct numbers *pids = &feedback->readers;
	AUTO_NUMBERS struct numbers tids = { 0 };
	bool any_sees = false;

	for (size_t i = 0; i < s->copies.events.count; i++)
		any_sees |= sees_readers(s->copies.events.items[i]);
	if (!any_sees || s->options->exact || s->options->include_self ||
	    !prints_each_sample(s->options, output_fd))
		return;
	readers_find(output_fd, pids);
	list_tasks(pids, &feedback->tasks);

	/* Every main thread comes first, in case there is no room for all threads. */
	numbers_copy(&tids, pids);
	for (size_t i = 0; i < pids->count; i++)
		error_free(procfs_threads(PROCFS, pids->items[i], &tids));
	for (size_t i = 0; i < tids.count && s->own_tids.count < HIDDEN_THREADS_MAX; i++)
		if (tids.items[i] != s->command.pid &&
		    (i < pids->count || !numbers_contain(pids, tids.items[i])))
			session_hide_thread(s, tids.items[i]);
}

void feedback_check(struct feedback *feedback, struct warnings *warnings)
{
	AUTO_NUMBERS struct numbers tasks = { 0 };

	list_tasks(&feedback->readers, &tasks);
	for (size_t i = 0; i < tasks.count; i++) {
		if (numbers_contain(&feedback->tasks, tasks.items[i]))
			continue;
		error_hint(warnings_add(warnings,
					"a program that reads this output has made a new task, %d; "
					"its calls are traced, so the trace may feed on them",
					tasks.items[i]),
			   "write to a file with -o, or filter with comm != \"NAME\"");
		feedback_free(feedback);
		return;
	}
}

void feedback_free(struct feedback *feedback)
{
	numbers_free(&feedback->readers);
	numbers_free(&feedback->tasks);
}
