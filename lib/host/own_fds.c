#include "lib/host/own_fds.h"

#include "lib/abi/syscalls.h"
#include "lib/base/file.h"
#include "lib/host/procfs.h"

void own_fds_close_from(int first)
{
	AUTO_STRINGS struct strings names = { 0 };
	u64 fd;

	if (!syscall(SYS_close_range, first, ~0U, 0))
		return;

	/* Linux has close_range() from 5.9 on. */
	error_free(file_list(AT_FDCWD, PROCFS "/self/fd", &names));
	for (size_t i = 0; i < names.count; i++)
		if (number_parse(names.items[i], &fd) && fd >= (u64)first)
			close((int)fd);
}
