#include "lib/process/closer.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>

#include "lib/base/retry.h"
#include "lib/host/own_fds.h"
#include "lib/host/signals.h"
#include "lib/process/child.h"

/* Waits until the parent has closed its copies of @fds, which it shows by closing @pipe. */
static _Noreturn void be_closer(const struct numbers *fds, int pipe)
{
	int last = (int)max_u64(fds->items[fds->count - 1], pipe);
	char ignored;

	signals_restore();
	prctl(PR_SET_NAME, "p2j-closer");
	for (int fd = 0; fd < last; fd++)
		if (fd != pipe && !numbers_contain(fds, fd))
			close(fd);
	own_fds_close_from(last + 1);
	if (!chdir("/"))
		TEMP_FAILURE_RETRY(read(pipe, &ignored, 1));
	own_fds_close_from(0);
	_exit(0);
}

void closer_close(struct numbers *fds)
{
	int ends[2] = { -1, -1 };
	struct child closer = { 0 };

	numbers_sort(fds);
	if (fds->count && !pipe2(ends, O_CLOEXEC) && !child_fork(&closer, CHILD_LIVES_ON))
		be_closer(fds, ends[0]);
	for (size_t i = 0; i < fds->count; i++)
		close(fds->items[i]);
	numbers_free(fds);
	scope_close(&ends[0]);
	scope_close(&ends[1]);
}
