#include "lib/process/family.h"

#include <signal.h>

#include "lib/base/idmap.h"
#include "lib/host/procfs.h"

void family_find(struct numbers *family, int pid)
{
	size_t first = family->count;

	numbers_add(family, pid);
	for (size_t i = first; i < family->count; i++)
		procfs_children(PROCFS, family->items[i], family);
}

bool family_is_alive(const struct numbers *family)
{
	for (size_t i = 0; i < family->count; i++)
		if (procfs_alive(PROCFS, family->items[i]))
			return true;
	return false;
}

void family_signal(const struct numbers *family, int signal)
{
	for (size_t i = 0; i < family->count; i++)
		kill(family->items[i], signal);
}

/* Each is stopped before its children are listed, so that it cannot make one that is missed. */
void family_kill(struct numbers *family)
{
	struct idmap seen = { 0 };

	for (size_t i = 0; i < family->count; i++) {
		int pid = family->items[i];

		if (!idmap_put(&seen, pid, family) && !kill(pid, SIGSTOP))
			procfs_children(PROCFS, pid, family);
	}
	idmap_clear(&seen, NULL);
	family_signal(family, SIGKILL);
}
