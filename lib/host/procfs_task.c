#include "lib/host/procfs_task.h"

#include <string.h>

#include "lib/base/file.h"

void procfs_task_own_fds(struct numbers *fds)
{
	AUTO_STRINGS struct strings names = { 0 };
	u64 fd;

	error_free(file_list(AT_FDCWD, PROCFS "/self/fd", &names));
	for (size_t i = 0; i < names.count; i++)
		if (number_parse(names.items[i], &fd))
			numbers_add(fds, (int)fd);
}

int procfs_task_open_memory(int pid)
{
	AUTO_FREE char *path = mem_printf(PROCFS "/%d/mem", pid);

	return open(path, O_RDWR | O_CLOEXEC);
}

/* /proc/PID/syscall ends with the program counter. */
u64 procfs_task_program_counter(int pid)
{
	AUTO_FREE char *line = file_read_line(PROCFS "/%d/syscall", pid);
	const char *last = line ? strrchr(line, ' ') : NULL;

	return last ? strtoull(last, NULL, 16) : 0;
}
