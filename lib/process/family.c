#include "lib/process/family.h"

#include <signal.h>

#include "lib/abi/syscalls.h"
#include "lib/base/idmap.h"
#include "lib/host/processes.h"
#include "lib/host/procfs.h"

/* Returns false if @member has been reaped, whoever has its pid now. */
static bool read_stat(struct family_member member, struct process_stat *stat)
{
	return processes_stat(member.pid, stat) && stat->start_time == member.start_time;
}

/*
 * The pidfd is opened before the start time is compared, so a match proves that the pidfd is the
 * member's. If pidfd_open() fails, as under valgrind 3.19, kill() is used instead.
 */
static bool signal_member(struct family_member member, int signal)
{
	AUTO_CLOSE int pidfd = (int)syscall(SYS_pidfd_open, member.pid, 0);
	struct process_stat stat;

	if (!read_stat(member, &stat))
		return false;
	if (pidfd < 0)
		return !kill(member.pid, signal);
	return !syscall(SYS_pidfd_send_signal, pidfd, signal, NULL, 0);
}

static bool add_child(struct family *family, int pid, int parent)
{
	struct process_stat stat;

	if (!processes_stat(pid, &stat) || stat.parent != parent)
		return false;
	*MEM_PUSH(family->members, family->count) = (struct family_member){ pid, stat.start_time };
	return true;
}

static void add_children(struct family *family, struct family_member parent)
{
	AUTO_NUMBERS struct numbers pids = { 0 };
	size_t before = family->count;
	struct process_stat stat;

	procfs_children(PROCFS, parent.pid, &pids);
	for (size_t i = 0; i < pids.count; i++)
		add_child(family, pids.items[i], parent.pid);

	/* If the parent's pid has been reused, the children just listed are a stranger's. */
	if (!read_stat(parent, &stat))
		family->count = before;
}

bool family_add(struct family *family, int pid)
{
	return add_child(family, pid, getpid());
}

void family_add_descendants(struct family *family)
{
	for (size_t i = 0; i < family->count; i++)
		add_children(family, family->members[i]);
}

int family_find_alive(const struct family *family)
{
	struct process_stat stat;

	for (size_t i = 0; i < family->count; i++)
		if (read_stat(family->members[i], &stat) && !stat.has_ended)
			return family->members[i].pid;
	return 0;
}

void family_signal(const struct family *family, int signal)
{
	for (size_t i = 0; i < family->count; i++)
		signal_member(family->members[i], signal);
}

/* A member is stopped before its children are listed, so that it cannot fork one unseen. */
void family_kill(struct family *family)
{
	struct idmap stopped = { 0 };

	for (size_t i = 0; i < family->count; i++) {
		struct family_member member = family->members[i];

		if (idmap_get(&stopped, member.pid) || !signal_member(member, SIGSTOP))
			continue;
		idmap_put(&stopped, member.pid, family);
		add_children(family, member);
	}
	idmap_clear(&stopped, NULL);
	family_signal(family, SIGKILL);
}

void family_free(struct family *family)
{
	free(family->members);
	*family = (struct family){ 0 };
}
