#include "lib/script/runner_open.h"

#include <errno.h>
#include <sys/syscall.h>

#include "lib/host/perf_call.h"
#include "lib/script/runner_aux.h"
#include "lib/script/runner_lock.h"
#include "lib/script/runner_maps.h"
#include "lib/script/runner_rings.h"
#include "lib/script/runner_tasks.h"

static size_t tail_size(const struct step *step)
{
	size_t digits = 0;

	while (step && step->text && step->text[digits])
		digits++;
	return digits / 2;
}

/*
 * An open step's "pid", "cgroup" and "cpu" also apply to the members that are opened with its
 * event. Its other keys do not. @step is null for an event that is opened before the first step.
 */
struct open_args runner_open_args(const struct runner_setup *setup, const struct step *step,
				  size_t fd)
{
	const struct runner_place *place = &setup->places[fd];
	const struct runner_event *event = &setup->events[place->event];
	struct open_args args = { place->pid, place->cpu, PERF_FLAG_FD_CLOEXEC, event->attr.size };

	if (event->is_cgroup)
		args.flags |= PERF_FLAG_PID_CGROUP;
	if (step && step->pid.given)
		args.pid = (int)step->pid.value;
	if (step && step->cgroup) {
		args.pid = setup->steps[step - setup->script->steps].fd;
		args.flags |= PERF_FLAG_PID_CGROUP;
	}
	if (step && step->cpu.given)
		args.cpu = (int)step->cpu.value;
	if (!step || step->event != place->event)
		return args;
	if (step->flags.given)
		args.flags = step->flags.value | (step->cgroup ? PERF_FLAG_PID_CGROUP : 0);
	if (!event->size_is_written)
		args.size += tail_size(step);
	return args;
}

/* The first fd of the copy of @event that has the same number as the copy that @fd is in. */
static size_t same_copy(const struct runner *r, size_t fd, const struct runner_event *event)
{
	const struct runner_event *from = &r->setup.events[r->setup.places[fd].event];
	size_t copy = (fd - from->first_fd) / from->fd_count;

	return event->first_fd + (copy < event->copies ? copy : 0) * event->fd_count;
}

static size_t same_place(const struct runner *r, size_t fd, size_t other, size_t first)
{
	const struct runner_setup *setup = &r->setup;
	const struct runner_event *from = &setup->events[setup->places[fd].event];
	const struct runner_event *to = &setup->events[other];

	if (from->fd_count == to->fd_count)
		return first + (fd - from->first_fd) % from->fd_count;
	for (size_t i = first; i < first + to->fd_count; i++)
		if (setup->places[i].cpu == setup->places[fd].cpu)
			return i;
	return first;
}

size_t runner_partner(const struct runner *r, size_t fd, size_t other)
{
	const struct runner_event *to = &r->setup.events[other];
	size_t partner = same_place(r, fd, other, same_copy(r, fd, to));

	return runner_has_open(r, &r->fds[partner]) ? partner
						    : same_place(r, fd, other, to->first_fd);
}

struct runner_fd *runner_fd_numbered(struct runner *r, int number)
{
	for (size_t i = 0; number >= 0 && i < r->setup.fd_count; i++)
		if (r->fds[i].number == number && runner_has_open(r, &r->fds[i]))
			return &r->fds[i];
	return NULL;
}

void runner_ask_id(struct runner *r, struct runner_fd *fd)
{
	u64 id;

	if (fd->id_is_logged || syscall(SYS_ioctl, fd->number, PERF_IOC_ID, &id))
		return;
	fd->id_is_logged = true;
	runner_log(r,
		   (struct log_entry){ LOG_ID, .ring = fd->ring ? (s32)(fd->ring - r->rings) : -1,
				       .fd = runner_fd_index(r, fd), .value = id });
}

static u8 hex_digit(char digit)
{
	return digit <= '9' ? digit - '0' : (digit | 0x20) - 'a' + 10;
}

/* The kernel reads as much as attr.size says, up to a page. */
static struct attr *attr_with_tail(struct runner *r, const struct attr *attr,
				   const struct step *own)
{
	size_t size = min_u64(max_u64(attr->size, ATTR_SIZE), r->page_size);

	__builtin_memset(r->scratch, 0, size);
	*(struct attr *)r->scratch = *attr;
	for (size_t i = 0, count = own ? tail_size(own) : 0; i < count; i++)
		r->scratch[ATTR_SIZE + i] =
			hex_digit(own->text[2 * i]) << 4 | hex_digit(own->text[2 * i + 1]);
	return (struct attr *)r->scratch;
}

/* Sets *@leader to the fd whose group @fd is to join, or null. Fails if the leader is closed. */
static bool find_leader(struct runner *r, const struct step *own, size_t fd,
			struct runner_fd **leader)
{
	size_t event = r->setup.events[r->setup.places[fd].event].leader;

	if (own && own->group_fd.given) {
		*leader = runner_fd_numbered(r, (int)own->group_fd.value);
		return true;
	}
	if (own && own->other != NO_EVENT)
		event = own->other;
	*leader = event == NO_EVENT ? NULL : &r->fds[runner_partner(r, fd, event)];
	if (!*leader || runner_has_open(r, *leader))
		return true;
	r->subject = *leader;
	return runner_failed(r, FAILED_NOT_OPEN, EBADF);
}

static void note_opened(struct runner *r, struct runner_fd *fd, struct runner_fd *leader,
			unsigned long flags)
{
	runner_log(r,
		   (struct log_entry){ LOG_OPENED, .fd = runner_fd_index(r, fd), .ret = fd->number,
				       .value = runner_fd_index(
					       r, flags & PERF_FLAG_FD_NO_GROUP ? NULL : leader) });
	if (!leader || !(flags & PERF_FLAG_FD_OUTPUT))
		return;
	runner_ask_id(r, fd);
	runner_ask_id(r, leader);
	runner_attach(r, fd, leader->ring);
}

static void note_copy(struct runner *r, size_t fd)
{
	size_t index = r->setup.places[fd].event;
	const struct runner_event *event = &r->setup.events[index];
	struct runner_copies *copies = &r->copies[index];

	copies->next = max_u64(copies->next, (fd - event->first_fd) / event->fd_count + 1);
	copies->used = max_u64(copies->used, copies->next);
}

/* Opens one fd, and gives it its filter and its ring. */
static bool open_fd(struct runner *r, const struct step *step, struct runner_fd *fd)
{
	size_t index = fd - r->fds, event_index = r->setup.places[index].event;
	const struct runner_event *event = &r->setup.events[event_index];
	const struct step *own = step && step->event == event_index ? step : NULL;
	struct open_args args = runner_open_args(&r->setup, step, index);
	struct runner_fd *leader;

	r->subject = fd;
	if (!find_leader(r, own, index, &leader))
		return false;
	if (step && step->task_name && !runner_needs_task(r, step->task))
		return false;
	if (step && step->task_name)
		args.pid = r->tasks[step->task].tid;
	r->other = leader;
	fd->pid = args.pid;
	fd->cpu = args.cpu;
	fd->attr = event->attr;
	fd->attr.size = args.size;
	if (event->probe_text)
		fd->attr.config1 = (uintptr_t)event->probe_text;

	struct attr *attr = attr_with_tail(r, &fd->attr, own);
	int group_fd = leader			? leader->number
		       : own && own->other_json ? (int)own->group_fd.value
						: -1;

	fd->is_opening = true;

	int number = (int)RUNNER_CALL(r, SYS_perf_event_open, runner_pointer(own, attr), args.pid,
				      args.cpu, group_fd, args.flags);

	fd->is_opening = false;
	if (number < 0) {
		r->result.value = attr->size;
		return runner_failed(r, FAILED_OPEN, errno);
	}
	fd->number = number;
	fd->holders = BIT(r->process);
	fd->closes_on_exec = args.flags & PERF_FLAG_FD_CLOEXEC;
	fd->id_is_logged = false;
	fd->handler = 0;
	runner_set_ring(r, fd, NULL);
	note_copy(r, index);
	note_opened(r, fd, leader, args.flags);
	if (!step && r->setup.script->events[event_index].shares_ring)
		runner_ask_id(r, fd);
	if (event->filter && syscall(SYS_ioctl, fd->number, PERF_IOC_SET_FILTER, event->filter))
		return runner_failed(r, FAILED_FILTER, errno);
	if (event->may_lack_ring && fd->cpu == -1)
		return true;
	return !event->maps_at_open || runner_map_by_default(r, fd);
}

bool runner_open_first(struct runner *r)
{
	for (const struct runner_event *event = r->setup.events;
	     event < r->setup.events + r->setup.event_count; event++)
		for (size_t i = 0; event->opens_first && i < event->fd_count; i++)
			if (!open_fd(r, NULL, &r->fds[event->first_fd + i]))
				return false;
	return true;
}

static bool is_taken(const struct runner_fd *fd)
{
	return fd->holders || fd->is_opening;
}

void call_open(struct runner *r, const struct step *step, struct runner_fd *fd)
{
	const struct runner_event *events = r->setup.events, *event = &events[step->event];
	size_t member = event->leader == NO_EVENT ? event->next_member : NO_EVENT;
	size_t index = fd - r->fds;

	if (is_taken(fd) && event->copies > 1 && step->parent != NO_PARENT) {
		runner_failed(r, FAILED_TABLE_FULL, ENOBUFS);
		return;
	}
	if (is_taken(fd)) {
		runner_failed(r, FAILED_ALREADY_OPEN, EBUSY);
		return;
	}
	if (!open_fd(r, step, fd))
		return;

	int number = fd->number;

	for (; member != NO_EVENT; member = events[member].next_member) {
		struct runner_fd *other =
			&r->fds[same_place(r, index, member, same_copy(r, index, &events[member]))];

		if (!r->setup.script->events[member].opened_by_step && !is_taken(other) &&
		    !open_fd(r, step, other))
			return;
	}
	runner_returned(r, number);
}

void runner_release(struct runner *r, struct runner_fd *fd)
{
	if (is_taken(fd) || fd->mapping)
		return;
	runner_attach(r, fd, NULL);
	runner_log(r, (struct log_entry){ LOG_RELEASED, .fd = runner_fd_index(r, fd) });
}

static void drop_holder(struct runner *r, struct runner_fd *fd, size_t process)
{
	fd->holders &= ~BIT(process);
	if (fd->holders)
		return;
	fd->number = -1;
	r->copies[r->setup.places[fd - r->fds].event].next = 0;
}

void call_close(struct runner *r, const struct step *step, struct runner_fd *fd)
{
	if (step->munmap)
		runner_stop_aux(r, fd);
	runner_drain(r, fd);
	if (step->munmap)
		runner_unmap_all(r, fd);

	/* Unmapping gives up the lock, so another thread may have closed the fd meanwhile. */
	int number = runner_has_open(r, fd) ? fd->number : -1;

	drop_holder(r, fd, r->process);
	runner_returned(r, RUNNER_CALL(r, SYS_close, number));
	runner_release(r, fd);
}

void runner_forget_fds(struct runner *r, size_t process, bool only_cloexec)
{
	for (struct runner_fd *fd = r->fds; fd < r->fds + r->setup.fd_count; fd++) {
		if (!(fd->holders & BIT(process)) || (only_cloexec && !fd->closes_on_exec))
			continue;
		drop_holder(r, fd, process);
		runner_release(r, fd);
	}
}
