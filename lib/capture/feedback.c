#include "lib/capture/feedback.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/filter/kernel_text.h"
#include "lib/host/procfs_task.h"
#include "lib/live/filter.h"
#include "lib/trace/syscall_names.h"

#define READERS_MAX 8

/* The calls that a program makes to wait for a line, take it and pass it on. */
static bool is_reader_call(const char *tracepoint)
{
	return !fnmatch("@(raw_syscalls:*|syscalls:sys_@(enter|exit)_@(read?(v)|write?(v)|?(p)poll|"
			"?(p)select?(6)|epoll_?(p)wait?(2)|recv@(from|msg)|send@(to|msg)|splice))",
			tracepoint, FNM_EXTMATCH);
}

/* Whether the filter has "id == N" tests, and none names a call that a reader makes. */
static bool keeps_other_calls(const struct event *event)
{
	AUTO_FILTER struct filter filter = { 0 };
	AUTO_STRINGS struct strings names = { 0 };
	AUTO_FREE char *text = NULL;
	bool any = false;
	u64 id;

	filter_parse(event->filter, &filter);
	text = filter_kernel_text(&filter, &(struct filter_scope){ event->format },
				  FILTER_REWRITE_NAMES);
	filter_free(&filter);
	filter_parse(text, &filter);
	syscall_names_load(arch_host(), &names);
	for (size_t i = 0; !filter.fault && i < filter.count; i++) {
		const struct filter_test *test = &filter.tests[i];

		if (strcmp(test->field, "id"))
			continue;
		if (test->op != FILTER_EQ || !filter_number_parse(test->value, &id))
			return false;

		AUTO_FREE char *call = mem_printf("syscalls:sys_enter_%s",
						  id < names.count ? names.items[id] : "");

		if (is_reader_call(call))
			return false;
		any = true;
	}
	return any;
}

/* A filter on a name or a pid is taken to leave the reader out already. */
static bool sees_reader(const struct planned *p)
{
	const struct event *event = p->event;
	const char *filter = event->filter ? event->filter : "";

	return !p->skipped && event->target->kind == TARGET_ALL && attr_samples(&p->attr) &&
	       event->tracepoint && is_reader_call(event->tracepoint) && !strstr(filter, "comm") &&
	       !strstr(filter, "pid") && !(*filter && keeps_other_calls(event));
}

static int find_reader(const struct numbers *pids, const struct stat *pipe)
{
	struct stat input;

	for (size_t i = 0; i < pids->count; i++)
		if (procfs_task_stat_fd(pids->items[i], STDIN_FILENO, &input) &&
		    input.st_dev == pipe->st_dev && input.st_ino == pipe->st_ino)
			return pids->items[i];
	return 0;
}

/*
 * A filter that leaves out each program downstream of @pipe, or null if none is found. The programs
 * of a shell's pipeline are siblings of this process.
 */
static char *filter_without_readers(struct stat pipe)
{
	AUTO_NUMBERS struct numbers siblings = { 0 };
	char *filter = NULL;

	procfs_children(PROCFS, getppid(), &siblings);
	for (int n = 0, pid; n < READERS_MAX && S_ISFIFO(pipe.st_mode); n++) {
		AUTO_FREE char *comm =
			(pid = find_reader(&siblings, &pipe)) ? procfs_comm(PROCFS, pid) : NULL;

		if (!comm)
			break;

		AUTO_FREE char *test = filter_without_comm(comm);

		mem_append(&filter, "%s%s", n ? " && " : "", test);
		if (!procfs_task_stat_fd(pid, STDOUT_FILENO, &pipe))
			break;
	}
	return filter;
}

void feedback_warn(const struct plan *plan, int output_fd, struct warnings *warnings)
{
	struct stat output;

	if (fstat(output_fd, &output) ||
	    !(S_ISFIFO(output.st_mode) || S_ISSOCK(output.st_mode) || isatty(output_fd)))
		return;
	plan_for_each(p, plan) {
		if (!sees_reader(p))
			continue;

		AUTO_FREE char *filter = filter_without_readers(output);
		struct error *warning = warnings_add(
			warnings, "it also sees the program that reads this output, "
				  "so each line makes more, and the trace feeds on itself");

		error_field(event_blame(p->event, warning), "filter");
		error_hint(warning, "write to a file with -o, or add the filter %s",
			   filter ? filter : "comm != \"NAME\" for each program that reads it");
		return;
	}
}
