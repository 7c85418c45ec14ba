/* The runner's main loop: it sets up, takes the steps, writes the log, and exits. */
#include "lib/script/runner.h"

#include <alloca.h>
#include <errno.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "lib/host/procfs_task.h"
#include "lib/script/runner_memory.h"
#include "lib/script/runner_open.h"
#include "lib/script/runner_rings.h"
#include "lib/script/runner_signals.h"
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

void runner_log_start(struct runner *r, struct log_entry entry)
{
	r->busy = true;
	entry.step = r->channel->step;
	entry.signals = r->channel->signals_queued;
	runner_log_bytes(r, &entry, sizeof(entry));
}

void runner_log_end(struct runner *r)
{
	r->busy = false;
	if (r->channel->stop && !r->stopping)
		runner_stop(r);
}

void runner_log(struct runner *r, struct log_entry entry)
{
	runner_log_start(r, entry);
	runner_log_end(r);
}

void runner_wake_parent(struct runner *r)
{
	syscall(SYS_sendto, r->setup.socket, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT, NULL, 0);
}

static struct fd_state state_of(const struct runner *r, const struct runner_fd *fd)
{
	if (!fd)
		return (struct fd_state){ NO_FD };

	bool has_ring = fd->ring && fd->ring->page;

	return (struct fd_state){
		runner_fd_index(r, fd),	       fd->pid, fd->cpu, fd->mapping, has_ring,
		has_ring ? fd->ring->size : 0, fd->attr
	};
}

static void log_result(struct runner *r)
{
	if (r->result.code && r->result.failure != FAILED_WORK) {
		r->evidence.subject = state_of(r, r->subject);
		r->evidence.other = state_of(r, r->other);
		r->payload = (struct bytes){ (u8 *)&r->evidence, sizeof(r->evidence) };
	}
	r->result.kind = LOG_RESULT;
	r->result.size = r->payload.size;
	runner_log_start(r, r->result);
	runner_log_bytes(r, r->payload.data, r->payload.size);
	runner_log_end(r);
}

static _Noreturn void leave(struct runner *r)
{
	r->stopping = true;
	runner_log_start(r, (struct log_entry){ LOG_STOPPED });
	runner_wake_parent(r);
	while (r->setup.stays_for_symbols)
		syscall(SYS_ppoll, NULL, 0L, NULL, NULL, 0L);
	for (;;)
		syscall(SYS_exit_group, 0);
}

void runner_stop(struct runner *r)
{
	r->stopping = true;
	runner_drain(r, NULL);
	leave(r);
}

/* Returns whether the call succeeded. */
static bool make_call(struct runner *r, const struct step *step, struct runner_fd *fd)
{
#define CALL(name, ...) call_##name,
	static call_function *const calls[] = { STEP_TABLE(CALL) };
	enum step_scope scope = step_kinds[step->id].scope;

	r->result = (struct log_entry){ .fd = runner_fd_index(r, fd) };
	r->subject = fd;
	r->other = NULL;
	r->payload.size = 0;
	if (fd && scope == ON_FD && fd->number < 0)
		runner_failed(r, FAILED_NOT_OPEN, EBADF);
	else if (fd && scope == ON_MAPPING && !fd->mapping)
		runner_failed(r, FAILED_NOT_MAPPED, EINVAL);
	else
		calls[step->id](r, step, fd);

	/* Signals that came while the events were being opened count toward the first step. */
	if (atomic_exchange(&r->channel->step_signals, 0) >= RUNNER_SIGNALS_MAX)
		runner_failed(r, FAILED_SIGNAL_LOOP, ELOOP);
	if (r->setup.drains_itself)
		runner_drain(r, NULL);
	log_result(r);
	return !r->result.code;
}

static bool take_step(struct runner *r, const struct step *step)
{
	bool succeeded = true;

	r->channel->step = (int)(step - r->setup.script->steps);
	if (step_kinds[step->id].scope == ON_RUNNER)
		return make_call(r, step, NULL);

	const struct runner_event *event = &r->setup.events[step->event];

	for (size_t i = 0; i < event->fd_count; i++)
		succeeded &= make_call(r, step, &r->fds[event->first_fd + i]);
	return succeeded;
}

static NOINLINE _Noreturn void run_script(struct runner *r)
{
	const struct script *script = r->setup.script;
	bool failed = false;

	if (!runner_open_first(r)) {
		log_result(r);
		leave(r);
	}
	runner_log(r, (struct log_entry){ LOG_READY });
	if (r->setup.is_trial)
		leave(r);
	for (size_t i = 0; i < script->count && !failed; i++)
		failed = !take_step(r, &script->steps[i]) && !script->steps[i].expect;
	r->channel->step = (int)script->count;
	runner_drain(r, NULL);
	runner_log(r, (struct log_entry){ LOG_OVER, .code = failed });
	if (failed || !r->setup.has_command)
		leave(r);
	runner_wake_parent(r);
	runner_linger(r);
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
		struct runner bare = { .setup = *setup, .channel = setup->channel };

		runner_failed(&bare, FAILED_SETUP, errno);
		log_result(&bare);
		leave(&bare);
	}
	runner_catch_signals(r);

	/* Align the stack to a page, so that it spans the same number of pages despite ASLR. */
	u8 *volatile top = alloca((uintptr_t)__builtin_frame_address(0) % r->page_size + 1);

	runner_fault_in(r, top);
	run_script(r);
}
