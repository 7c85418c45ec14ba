#include "lib/script/runner_wait.h"

#include <errno.h>
#include <limits.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "lib/base/clock.h"
#include "lib/script/runner_lock.h"
#include "lib/script/runner_rings.h"

#define NEVER (~0ULL)

static struct timespec timespec_of(u64 ns)
{
	return (struct timespec){ (time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND) };
}

static u64 time_until(u64 deadline)
{
	return deadline - min_u64(deadline, clock_now());
}

static long poll_for(struct runner *r, uintptr_t fds, size_t count, u64 ns)
{
#ifdef SYS_poll
	if (ns % NS_PER_MS == 0 && ns / NS_PER_MS <= INT_MAX)
		return RUNNER_CALL(r, SYS_poll, fds, count, (long)(ns / NS_PER_MS));
#endif
	struct timespec timeout = timespec_of(ns);

	return RUNNER_CALL(r, SYS_ppoll, fds, count, &timeout, NULL, 0L);
}

void call_poll(struct runner *r, const struct step *step, struct runner_fd *fd)
{
	u64 timeout = step->value.value, deadline = timeout ? clock_now() + timeout : 0;
	struct pollfd polled = { fd->number,
				 (short)(step->flags.given ? step->flags.value : POLLIN) };

	r->waiting = true;
	while (!runner_returned(r, poll_for(r, runner_pointer(step, &polled), 1, timeout)) &&
	       errno == EINTR)
		timeout = timeout ? time_until(deadline) : 0;
	r->waiting = false;
	r->result.value = (u16)polled.revents;
}

/* Fills ->polled with the runner's socket and, if @drains, each fd that has a ring. Returns the
 * count. */
static size_t choose_polled(struct runner *r, bool drains)
{
	size_t count = 1;

	r->polled[0] = (struct pollfd){ r == r->all ? r->setup.socket : -1, POLLIN };
	for (size_t i = 0; drains && i < r->setup.fd_count; i++)
		if (runner_has_open(r, &r->fds[i]) && r->fds[i].ring)
			r->polled[count++] = (struct pollfd){ r->fds[i].number, POLLIN };
	return count;
}

/* Waits until the command has come as far as @state. Returns false at @deadline. */
static bool await(struct runner *r, int state, u64 deadline, bool drains)
{
	size_t count = choose_polled(r, drains);
	u64 left;
	u8 bytes[8];

	r->waiting = true;
	while (r->channel->command_state < state && (left = time_until(deadline))) {
		poll_for(r, (uintptr_t)r->polled, count,
			 min_u64(left, drains ? r->setup.tick : 3600 * NS_PER_SECOND));
		if (r->polled[0].revents)
			syscall(SYS_recvfrom, r->setup.socket, bytes, sizeof(bytes), MSG_DONTWAIT,
				NULL, NULL);

		/* An event whose task has ended would make every poll return at once. */
		for (size_t i = 0; i < count; i++)
			if (r->polled[i].revents & (POLLHUP | POLLERR))
				r->polled[i].fd = -1;
		if (drains)
			runner_drain(r, NULL);
	}
	r->waiting = false;
	return r->channel->command_state >= state;
}

void call_start(struct runner *r, const struct step *step UNUSED, struct runner_fd *fd UNUSED)
{
	runner_log(r, (struct log_entry){ LOG_START });
	runner_wake_parent(r);
	await(r, COMMAND_RUNNING, NEVER, false);
}

void call_wait(struct runner *r, const struct step *step, struct runner_fd *fd UNUSED)
{
	u64 deadline = step->value.given ? clock_now() + step->value.value : NEVER;

	if (await(r, COMMAND_ENDED, deadline, r->setup.drains_itself))
		r->result.value = r->channel->command_status;
	else
		runner_failed(r, FAILED_CALL, ETIMEDOUT);
}

/* The runner makes no records while it sleeps, so drain only if other tasks are being watched. */
void call_sleep(struct runner *r, const struct step *step, struct runner_fd *fd UNUSED)
{
	struct timespec left = timespec_of(step->value.value);

	if (r->setup.drains_itself && r->setup.watches_others && r->shared->first_mapping) {
		await(r, INT_MAX, clock_now() + step->value.value, true);
		return;
	}
	r->waiting = true;
	while (RUNNER_CALL(r, SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &left, &left) &&
	       errno == EINTR)
		;
	r->waiting = false;
}

void runner_linger(struct runner *r)
{
	for (;;)
		await(r, INT_MAX, NEVER, true);
}
