#include "lib/live/probe_semaphore.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "lib/base/retry.h"
#include "lib/host/procfs_task.h"
#include "lib/probe/mapped.h"
#include "lib/probe/probe.h"

struct word {
	u64 address;
	bool is_writable;
};

static void check_mapping(const struct mapping *mapping, void *context)
{
	struct word *word = context;

	word->is_writable |= word->address - mapping->addr < mapping->len && mapping->ino &&
			     mapping->prot & PROT_WRITE;
}

/* False if the semaphore's segment has not been mapped yet. */
static bool try_raising(const struct event *event, int pid)
{
	AUTO_MAPPED_FILES struct mapped_files files = { 0 };
	AUTO_BINARY struct binary *binary = NULL;
	struct word word = { 0 };
	u16 count;

	error_free(mapped_files_read(pid, &files));

	const struct mapped_file *file = mapped_files_find(&files, event->probe_text);

	if (file)
		error_free(binary_open(file->path, -1, &binary));
	if (!binary || !mapped_file_bias(file, binary, &word.address))
		return false;
	word.address += event->spec->semaphore;
	error_free(procfs_mappings(PROCFS, pid, check_mapping, &word));

	AUTO_CLOSE int memory = word.is_writable ? procfs_task_open_memory(pid) : -1;

	if (memory < 0 || pread(memory, &count, sizeof(count), (off_t)word.address) < 0)
		return false;
	count++;
	return pwrite(memory, &count, sizeof(count), (off_t)word.address) > 0;
}

static bool is_executing_in(const struct mapped_file *file, int pid)
{
	return procfs_task_program_counter(pid) - file->start < file->size;
}

/* Lets @pid run to its next system call, or out of one. An exit is left for the run to reap. */
static bool run_to_syscall(int pid)
{
	siginfo_t info = { 0 };

	for (long pending = 0; !ptrace(PTRACE_SYSCALL, pid, NULL, pending);) {
		if (TEMP_FAILURE_RETRY(waitid(P_PID, pid, &info, WEXITED | WSTOPPED | WNOWAIT)) ||
		    info.si_code != CLD_TRAPPED)
			return false;
		waitid(P_PID, pid, &info, WSTOPPED | WNOHANG);
		if (info.si_status == SIGTRAP)
			return true;
		pending = info.si_status >> 8 ? 0 : info.si_status;
	}
	return false;
}

static void warn(const struct event *event, const char *whom, struct warnings *warnings)
{
	struct error *warning = error_new(
		ERROR_NONE,
		"%s has its semaphores in a page that two segments share, as lld lays them out, so "
		"the kernel cannot raise them in %s, where its guarded probes will not fire",
		event->probe_text, whom);

	error_hint(warning, "attach with --pid, or link with -z separate-loadable-segments");
	probe_warn(warnings, event_blame(event, warning));
}

static bool needs_help(const struct planned *p, enum target_kind kind)
{
	return p->event->spec && p->event->spec->semaphore && p->event->target->kind == kind;
}

void probe_semaphores_raise(const struct plan *plan, int pid, struct warnings *warnings)
{
	AUTO_MAPPED_FILES struct mapped_files at_exec = { 0 };

	plan_for_each(p, plan) {
		if (!needs_help(p, TARGET_COMMAND))
			continue;
		if (!at_exec.count)
			error_free(mapped_files_read(pid, &at_exec));

		/*
		 * A library's semaphore exists only once the dynamic loader, which is the second
		 * file mapped at exec, has mapped the library.
		 */
		while (!try_raising(p->event, pid)) {
			if (at_exec.count < 2 || !is_executing_in(&at_exec.items[1], pid) ||
			    !run_to_syscall(pid)) {
				warn(p->event, "a process that loads it later", warnings);
				break;
			}
		}
	}
}

void probe_semaphores_lint(const struct plan *plan, struct warnings *warnings)
{
	plan_for_each(p, plan)
		if (needs_help(p, TARGET_ALL) || needs_help(p, TARGET_CGROUP))
			warn(p->event, "a process that starts during the run", warnings);
}
