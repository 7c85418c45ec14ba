/* The steps that are an ioctl or another plain call, and `work`. */
#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "lib/host/perf_call.h"
#include "lib/script/runner.h"
#include "lib/script/runner_memory.h"
#include "lib/script/runner_open.h"
#include "lib/script/runner_rings.h"

static bool control(struct runner *r, const struct runner_fd *fd, unsigned long request,
		    uintptr_t argument)
{
	return runner_returned(r, syscall(SYS_ioctl, fd->number, request, argument));
}

void call_enable(struct runner *r, const struct step *step, struct runner_fd *fd)
{
	control(r, fd, PERF_IOC_ENABLE, step->group ? PERF_IOC_FLAG_GROUP : 0);
}

void call_disable(struct runner *r, const struct step *step, struct runner_fd *fd)
{
	control(r, fd, PERF_IOC_DISABLE, step->group ? PERF_IOC_FLAG_GROUP : 0);
}

void call_reset(struct runner *r, const struct step *step, struct runner_fd *fd)
{
	control(r, fd, PERF_IOC_RESET, step->group ? PERF_IOC_FLAG_GROUP : 0);
}

void call_refresh(struct runner *r, const struct step *step, struct runner_fd *fd)
{
	control(r, fd, PERF_IOC_REFRESH, step->value.value);
}

void call_period(struct runner *r, const struct step *step, struct runner_fd *fd)
{
	if (control(r, fd, PERF_IOC_PERIOD, (uintptr_t)&step->value.value))
		fd->attr.sample_period = step->value.value;
}

void call_id(struct runner *r, const struct step *step UNUSED, struct runner_fd *fd)
{
	control(r, fd, PERF_IOC_ID, (uintptr_t)&r->result.value);
}

void call_filter(struct runner *r, const struct step *step, struct runner_fd *fd)
{
	control(r, fd, PERF_IOC_SET_FILTER,
		(uintptr_t)r->setup.filters[step - r->setup.script->steps]);
}

static void redirect(struct runner *r, struct runner_fd *fd, long number)
{
	struct runner_fd *to = runner_fd_numbered(r, (int)number);

	r->other = to;
	if (to) {
		runner_ask_id(r, fd);
		runner_ask_id(r, to);
	}

	/*
	 * Record the attachment before SET_OUTPUT, since a running target can write to the ring as
	 * soon as the ioctl returns.
	 */
	struct runner_ring *before = fd->ring;

	if (to && to->ring && !fd->mapping)
		runner_attach(r, fd, to->ring);
	if (!control(r, fd, PERF_IOC_SET_OUTPUT, number) && fd->ring != before)
		runner_attach(r, fd, before);
	else if (!r->result.code && !to)
		runner_attach(r, fd, NULL);
}

void call_output(struct runner *r, const struct step *step, struct runner_fd *fd)
{
	if (step->other == NO_EVENT) {
		redirect(r, fd, (long)step->group_fd.value);
		return;
	}

	size_t to = runner_partner(&r->setup, fd - r->fds, step->other);

	if (r->fds[to].number >= 0) {
		redirect(r, fd, r->fds[to].number);
		return;
	}
	r->subject = &r->fds[to];
	runner_failed(r, FAILED_NOT_OPEN, EBADF);
}

void call_pause(struct runner *r, const struct step *step UNUSED, struct runner_fd *fd)
{
	control(r, fd, PERF_IOC_PAUSE_OUTPUT, 1);
}

void call_resume(struct runner *r, const struct step *step UNUSED, struct runner_fd *fd)
{
	control(r, fd, PERF_IOC_PAUSE_OUTPUT, 0);
}

static void *zeroed_page(struct runner *r)
{
	return __builtin_memset(r->scratch, 0, r->page_size);
}

void call_modify(struct runner *r, const struct step *step, struct runner_fd *fd)
{
	const u8 *value = (u8 *)&step->change->value, *mask = (u8 *)&step->change->mask;
	u8 *wanted = (u8 *)&r->evidence.refused;
	struct attr *attr = zeroed_page(r);

	for (size_t i = 0; i < sizeof(*attr); i++)
		wanted[i] = (((u8 *)&fd->attr)[i] & ~mask[i]) | (value[i] & mask[i]);
	*attr = r->evidence.refused;
	if (control(r, fd, PERF_IOC_MODIFY_ATTRIBUTES, (uintptr_t)attr))
		fd->attr = r->evidence.refused;
}

static bool takes_number(u64 request)
{
	return request == PERF_IOC_ENABLE || request == PERF_IOC_DISABLE ||
	       request == PERF_IOC_REFRESH || request == PERF_IOC_RESET ||
	       request == PERF_IOC_SET_BPF || request == PERF_IOC_PAUSE_OUTPUT;
}

void call_ioctl(struct runner *r, const struct step *step, struct runner_fd *fd)
{
	u64 request = step->request.value, *page = zeroed_page(r);

	*page = step->value.value;
	if (request == PERF_IOC_SET_OUTPUT)
		redirect(r, fd, (long)*page);
	else if (request == PERF_IOC_PERIOD)
		call_period(r, step, fd);
	else
		control(r, fd, request, takes_number(request) ? *page : (uintptr_t)page);
}

void call_read(struct runner *r, const struct step *step, struct runner_fd *fd)
{
	size_t size = step->value.given ? step->value.value : PERF_READ_MAX;

	if (runner_returned(r, syscall(SYS_read, fd->number, r->scratch, size)))
		r->payload = (struct bytes){ r->scratch, r->result.ret };
}

void call_prctl(struct runner *r, const struct step *step, struct runner_fd *fd UNUSED)
{
	long option = step->choice ? PR_TASK_PERF_EVENTS_ENABLE : PR_TASK_PERF_EVENTS_DISABLE;

	runner_returned(r, syscall(SYS_prctl, option, 0L, 0L, 0L, 0L));
}

/* O_ASYNC comes last, so that no signal is sent before it has its number and its owner. */
void call_signal(struct runner *r, const struct step *step, struct runner_fd *fd)
{
	if (runner_returned(r, syscall(SYS_fcntl, fd->number, F_SETOWN, (long)r->pid)) &&
	    runner_returned(r, syscall(SYS_fcntl, fd->number, F_SETSIG, (long)step_signal(step))))
		runner_returned(r, syscall(SYS_fcntl, fd->number, F_SETFL, (long)O_ASYNC));
}

/* Returns whether @w is now at a hold. */
static bool advance(struct runner *r, struct workload *w)
{
	enum workload_progress progress = workload_advance(w);

	if (progress == WORKLOAD_FAILED && !r->result.code) {
		runner_failed(r, FAILED_WORK, w->gate->code);
		r->payload = (struct bytes){ (u8 *)w->gate, sizeof(*w->gate) };
	}
	if (w->has_forked && r->setup.sees_faults)
		runner_fault_in_again(r);
	w->has_forked = false;
	return progress == WORKLOAD_HELD;
}

/* A work step without "run" resumes each workload that waits at a hold, oldest first. */
void call_work(struct runner *r, const struct step *step, struct runner_fd *fd UNUSED)
{
	struct workload *w = r->workloads[step - r->setup.script->steps];
	size_t still_held = 0;

	if (w && advance(r, w))
		r->held[r->held_count++] = w;
	if (w)
		return;
	for (size_t i = 0; i < r->held_count; i++)
		if (advance(r, r->held[i]))
			r->held[still_held++] = r->held[i];
	r->held_count = still_held;
}
