/* The steps that are an ioctl or another plain call, and `work`. */
#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>

#include "lib/abi/syscalls.h"
#include "lib/host/perf_call.h"
#include "lib/script/runner_lock.h"
#include "lib/script/runner_memory.h"
#include "lib/script/runner_open.h"
#include "lib/script/runner_rings.h"
#include "lib/script/runner_tasks.h"

static bool control(struct runner *r, const struct runner_fd *fd, unsigned long request,
		    uintptr_t argument)
{
	return runner_returned(r, RUNNER_CALL(r, SYS_ioctl, fd->number, request, argument));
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
	if (control(r, fd, PERF_IOC_PERIOD, runner_pointer(step, &step->value.value)))
		fd->attr.sample_period = step->value.value;
}

void call_id(struct runner *r, const struct step *step, struct runner_fd *fd)
{
	control(r, fd, PERF_IOC_ID, runner_pointer(step, &r->result.value));
}

void call_filter(struct runner *r, const struct step *step, struct runner_fd *fd)
{
	control(r, fd, PERF_IOC_SET_FILTER, runner_pointer(step, runner_step_of(r, step)->filter));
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

	size_t to = runner_partner(r, fd - r->fds, step->other);

	if (runner_has_open(r, &r->fds[to])) {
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
	if (control(r, fd, PERF_IOC_MODIFY_ATTRIBUTES, runner_pointer(step, attr)))
		fd->attr = r->evidence.refused;
}

static bool put_in_map(struct runner *r, int map, u32 key, const struct runner_fd *fd)
{
	struct bpf_element_update *attr = zeroed_page(r);

	attr->map_fd = map;
	attr->key = (uintptr_t)&key;
	attr->value = (uintptr_t)&fd->number;
	return runner_returned(
		r, RUNNER_CALL(r, SYS_bpf, BPF_COMMAND_UPDATE_ELEMENT, attr, sizeof(*attr)));
}

/* A map's key is a CPU. An event that follows its task to any CPU goes under every key. */
void call_bpf(struct runner *r, const struct step *step, struct runner_fd *fd)
{
	const struct runner_step *loaded = runner_step_of(r, step);

	r->result.value = loaded->id;
	if (!step->map)
		control(r, fd, PERF_IOC_SET_BPF, loaded->fd);
	else if (fd->cpu >= 0)
		put_in_map(r, loaded->fd, fd->cpu, fd);
	else
		for (u32 key = 0; key < loaded->keys && put_in_map(r, loaded->fd, key, fd);)
			key++;
}

void call_query_bpf(struct runner *r, const struct step *step, struct runner_fd *fd)
{
	struct {
		u32 ids_len, prog_cnt, ids[];
	} *query = zeroed_page(r);

	query->ids_len = step->value.given ? step->value.value : STEP_IDS_DEFAULT;
	if (control(r, fd, PERF_IOC_QUERY_BPF, runner_pointer(step, query)))
		r->payload =
			(struct bytes){ (u8 *)query->ids,
					min_u64(query->prog_cnt, query->ids_len) * sizeof(u32) };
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
		control(r, fd, request, takes_number(request) ? *page : runner_pointer(step, page));
}

void call_read(struct runner *r, const struct step *step, struct runner_fd *fd)
{
	size_t size = step->value.given ? step->value.value : PERF_READ_MAX;

	if (runner_returned(r, RUNNER_CALL(r, SYS_read, fd->number,
					   runner_pointer(step, r->scratch), size)))
		r->payload = (struct bytes){ r->scratch, r->result.ret };
}

void call_prctl(struct runner *r, const struct step *step, struct runner_fd *fd UNUSED)
{
	long option = step->choice ? PR_TASK_PERF_EVENTS_ENABLE : PR_TASK_PERF_EVENTS_DISABLE;

	runner_returned(r, RUNNER_CALL(r, SYS_prctl, option, 0L, 0L, 0L, 0L));
}

/*
 * Makes @task the receiver of the signals of @fd. In a script with several tasks, F_OWNER_TID is
 * needed, since F_SETOWN would let any thread of the process take them.
 */
static long set_owner(struct runner *r, const struct runner_fd *fd, size_t task)
{
	struct f_owner_ex owner = { F_OWNER_TID, r->tasks[task].tid };

	if (r->setup.script->task_count == 1)
		return RUNNER_CALL(r, SYS_fcntl, fd->number, F_SETOWN, (long)owner.pid);
	return RUNNER_CALL(r, SYS_fcntl, fd->number, F_SETOWN_EX, &owner);
}

/* O_ASYNC comes last, so that no signal is sent before it has its number and its owner. */
void call_signal(struct runner *r, const struct step *step, struct runner_fd *fd)
{
	size_t owner = step->task_name ? step->task : r->task;

	if (!runner_needs_task(r, owner))
		return;
	fd->handler = step->inner_json ? r->step + 1 : 0;
	fd->signals_handled = 0;
	if (runner_returned(r, set_owner(r, fd, owner)) &&
	    runner_returned(
		    r, RUNNER_CALL(r, SYS_fcntl, fd->number, F_SETSIG, (long)step_signal(step))))
		runner_returned(r, RUNNER_CALL(r, SYS_fcntl, fd->number, F_SETFL, (long)O_ASYNC));
}

/* Returns whether @w is now at a hold. */
static bool advance(struct runner *r, struct workload *w)
{
	runner_unlock(r);

	enum workload_progress progress = workload_advance(w);

	runner_lock(r);
	if (progress == WORKLOAD_FAILED && !r->result.code) {
		runner_failed(r, FAILED_WORK, w->gate->code);
		r->payload = (struct bytes){ (u8 *)w->gate, sizeof(*w->gate) };
	}
	if (w->has_forked && r->setup.sees_faults)
		runner_fault_in_again(r);
	w->has_forked = false;
	return progress == WORKLOAD_HELD;
}

/* A step in a repeat starts its workload anew in each round. */
static bool rewind_workload(struct runner *r, const struct step *step, struct workload *w)
{
	for (size_t i = 0; i < r->held_count; i++)
		if (r->held[i] == w)
			return runner_failed(r, FAILED_STILL_HELD, EBUSY);
	for (size_t i = 0; i < step->words.count; i++)
		w->arrived[i] = 0;
	w->next = w->actions;
	w->spawned = (struct spawned){ 0 };
	w->gate->arrived = 0;
	w->gate->failed = false;
	w->gate->status = 0;
	return true;
}

/* A work step without "run" resumes each workload that waits at a hold, oldest first. */
void call_work(struct runner *r, const struct step *step, struct runner_fd *fd UNUSED)
{
	struct workload *w = r->workloads[step - r->setup.script->steps];
	size_t still_held = 0;

	if (w && rewind_workload(r, step, w) && advance(r, w))
		r->held[r->held_count++] = w;
	if (w)
		return;
	for (size_t i = 0; i < r->held_count; i++)
		if (advance(r, r->held[i]))
			r->held[still_held++] = r->held[i];
	r->held_count = still_held;
}
