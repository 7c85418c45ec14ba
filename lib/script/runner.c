/* The runner's life: it sets up, takes the script's steps, writes the log, and exits. */
#include "lib/script/runner.h"

#include <alloca.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "lib/host/procfs_task.h"
#include "lib/script/runner_aux.h"
#include "lib/script/runner_lock.h"
#include "lib/script/runner_memory.h"
#include "lib/script/runner_open.h"
#include "lib/script/runner_rings.h"
#include "lib/script/runner_signals.h"
#include "lib/script/runner_steps.h"
#include "lib/script/runner_tasks.h"
#include "lib/script/runner_wait.h"

bool runner_returned(struct runner *r, long ret)
{
	r->result.ret = ret;
	r->result.code = ret == -1 ? errno : 0;
	return ret != -1;
}

bool runner_failed(struct runner *r, enum failure failure, int code)
{
	r->result.ret = -1;
	r->result.failure = failure;
	r->result.code = code;
	return false;
}

/*
 * A sanitizer's memcpy() would take page faults in its shadow memory for each new ring. The empty
 * asm keeps the compiler from turning the loops back into memcpy().
 */
static void copy(u8 *to, const u8 *from, size_t size)
{
	size_t at = 0;

	for (; size - at >= sizeof(u64); at += sizeof(u64)) {
		__builtin_memcpy(to + at, from + at, sizeof(u64));
		__asm__ volatile("" : : : "memory");
	}
	for (; at < size; at++)
		((volatile u8 *)to)[at] = from[at];
}

/* Spins while the log is full, since a sleep would be a context switch that events could see. */
void runner_log_bytes(struct runner *r, const void *data, size_t size)
{
	struct channel *c = r->channel;

	while (size) {
		u64 written = c->log_written, at = written & (c->log_size - 1);
		u64 room = min_u64(c->log_size - (written - c->log_taken), c->log_size - at);
		size_t part = min_u64(size, room);

		copy(c->log + at, data, part);
		c->log_written = written + part;
		data = (const u8 *)data + part;
		size -= part;
	}
}

/* The caller then adds the ->size bytes of the payload. */
void runner_log(struct runner *r, struct log_entry entry)
{
	entry.step = r->step;
	entry.round = r->round;
	entry.task = r->task;
	entry.signals = r->channel->signals_queued;
	runner_log_bytes(r, &entry, sizeof(entry));
}

void runner_wake_parent(struct runner *r)
{
	syscall(SYS_sendto, r->setup.socket, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT, NULL, 0);
}

static struct fd_state state_of(const struct runner *r, const struct runner_fd *fd)
{
	if (!fd)
		return (struct fd_state){ NO_FD };

	bool has_ring = fd->ring && fd->ring->mappings;

	return (struct fd_state){
		runner_fd_index(r, fd),	       fd->pid, fd->cpu, fd->mapping, has_ring,
		has_ring ? fd->ring->size : 0, fd->attr
	};
}

void runner_log_result(struct runner *r)
{
	if (r->result.code && r->result.failure != FAILED_WORK) {
		r->evidence.subject = state_of(r, r->subject);
		r->evidence.other = state_of(r, r->other);
		r->payload = (struct bytes){ (u8 *)&r->evidence, sizeof(r->evidence) };
	}
	r->result.kind = LOG_RESULT;
	r->result.size = r->payload.size;
	runner_log(r, r->result);
	runner_log_bytes(r, r->payload.data, r->payload.size);
}

void runner_leave(struct runner *r)
{
	r->stopping = true;
	runner_log(r, (struct log_entry){ LOG_STOPPED });
	if (r->shared)
		r->shared->has_left = true;
	runner_wake_parent(r);
	while (r->setup.stays_for_symbols)
		syscall(SYS_ppoll, NULL, 0L, NULL, NULL, 0L);
	for (;;)
		syscall(SYS_exit_group, 0);
}

void runner_stop(struct runner *r)
{
	r->stopping = true;
	runner_lock(r);
	runner_stop_aux(r, NULL);
	runner_drain(r, NULL);
	runner_forsake_others(r);
	runner_leave(r);
}

void runner_run(struct runner *r, size_t first)
{
	runner_take_steps(r, first, r->setup.script->count, 0);
	runner_finish_tasks(r);
	r->channel->step = r->step = (int)r->setup.script->count;

	bool failed = r->shared->has_failed;

	if (failed || !r->setup.has_command)
		runner_stop_aux(r, NULL);
	runner_drain(r, NULL);
	runner_log(r, (struct log_entry){ LOG_OVER, .code = failed });
	if (failed || !r->setup.has_command)
		runner_leave(r);
	runner_wake_parent(r);
	runner_linger(r);
}

static NOINLINE _Noreturn void run_script(struct runner *r)
{
	runner_lock(r);
	if (!runner_open_first(r)) {
		runner_log_result(r);
		runner_leave(r);
	}
	runner_log(r, (struct log_entry){ LOG_READY });
	if (r->setup.is_trial)
		runner_leave(r);
	runner_run(r, 0);
}

/*
 * Closes the fds inherited from perf2json, so that the runner's events have the same fd numbers in
 * every run, and a reader of the output never waits for the runner.
 */
static void close_inherited(const struct runner_setup *setup)
{
	AUTO_NUMBERS struct numbers fds = { 0 };
	AUTO_NUMBERS struct numbers kept = { 0 };

	numbers_add(&kept, setup->socket);
	for (size_t i = 0; i < setup->fd_count; i++)
		if (setup->events[setup->places[i].event].is_cgroup)
			numbers_add(&kept, setup->places[i].pid);
	for (size_t i = 0; i < setup->script->count; i++)
		if (setup->steps[i].fd)
			numbers_add(&kept, setup->steps[i].fd);
	if (setup->channel_fd)
		numbers_add(&kept, setup->channel_fd);
	for (size_t i = 0; setup->script->has[STEP_exec] && i < kept.count; i++)
		fcntl(kept.items[i], F_SETFD, 0);
	numbers_sort(&kept);
	dup2(STDERR_FILENO, STDOUT_FILENO);
	procfs_task_own_fds(&fds);
	for (size_t i = 0; i < fds.count; i++)
		if (fds.items[i] > STDERR_FILENO && !numbers_contain(&kept, fds.items[i]))
			close(fds.items[i]);
}

void runner_main(const struct runner_setup *setup)
{
	close_inherited(setup);

	struct runner *r = runner_new(setup);

	if (!r) {
		struct runner bare = { .setup = *setup,
				       .channel = setup->channel,
				       .step = NO_STEP };

		runner_failed(&bare, FAILED_SETUP, errno);
		runner_log_result(&bare);
		runner_leave(&bare);
	}
	for (size_t i = 0; i < setup->fd_count; i++)
		r->fds[i].number = -1;
	r->tasks[THE_RUNNER] = (struct runner_task){ TASK_LIVE, getpid(), getpid() };
	runner_catch_signals(r);

	/* Adopt orphaned tasks, so that a dead one stays a zombie and its pid is not reused. */
	if (setup->script->has[STEP_fork])
		prctl(PR_SET_CHILD_SUBREAPER, 1);

	/* Align the stack to a page, so that it spans the same number of pages despite ASLR. */
	u8 *volatile top = alloca((uintptr_t)__builtin_frame_address(0) % r->page_size + 1);

	runner_fault_in(r, top);
	memset(r->channel->log, 0, r->channel->log_size);
	run_script(r);
}
