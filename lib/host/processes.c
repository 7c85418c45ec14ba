#include "lib/host/processes.h"

#include <stdio.h>

#include "lib/base/file.h"
#include "lib/host/procfs.h"

#define STAT_LIMIT 4096

bool processes_stat(int pid, struct process_stat *stat)
{
	AUTO_FREE char *path = mem_printf(PROCFS "/%d/task/%d/stat", pid, pid);
	AUTO_FREE char *text = NULL;
	u64 user_time, system_time;
	char state;

	if (!procfs_is_foreign(PROCFS))
		error_free(file_read(AT_FDCWD, path, STAT_LIMIT, &text, NULL));

	/*
	 * Field 2 is the name in parentheses, and may hold any byte. Read fields 3, 4, 14, 15 and
	 * 22.
	 */
	const char *name_end = text ? strrchr(text, ')') : NULL;

	if (!name_end ||
	    sscanf(name_end,
		   ") %c %d %*s %*s %*s %*s %*s %*s %*s %*s %*s %llu %llu %*s %*s %*s "
		   "%*s %*s %*s %llu",
		   &state, &stat->parent, &user_time, &system_time, &stat->start_time) != 5)
		return false;
	stat->cpu_time = user_time + system_time;
	stat->is_busy = state == 'R' || state == 'D';
	stat->has_ended = state == 'Z' || state == 'X';
	return true;
}

/* schedstat exists only with CONFIG_SCHED_INFO, so check the counts of context switches too. */
bool processes_has_run(int tid)
{
	AUTO_FREE char *time = file_read_line(PROCFS "/%d/schedstat", tid);
	AUTO_FREE char *slept = procfs_status(PROCFS, tid, "voluntary_ctxt_switches");
	AUTO_FREE char *preempted = procfs_status(PROCFS, tid, "nonvoluntary_ctxt_switches");

	return (time && *time != '0') || (slept && *slept != '0') ||
	       (preempted && *preempted != '0');
}

void processes_offer_to_oom_killer(void)
{
	AUTO_CLOSE int fd = open(PROCFS "/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	if (fd >= 0)
		dprintf(fd, "1000");
}
