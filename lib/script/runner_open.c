#include "lib/script/runner_open.h"

#include <errno.h>
#include <sys/syscall.h>

#include "lib/host/perf_call.h"
#include "lib/script/runner_rings.h"

static size_t tail_size(const struct step *step)
{
	size_t digits = 0;

	while (step && step->text && step->text[digits])
		digits++;
	return digits / 2;
}

/* An open step's pid and cpu also apply to the members opened with it. Its other keys do not. */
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
	if (step && step->cpu.given)
		args.cpu = (int)step->cpu.value;
	if (!step || step->event != place->event)
		return args;
	if (step->flags.given)
		args.flags = step->flags.value;
	if (!event->size_is_written)
		args.size += tail_size(step);
	return args;
}

size_t runner_partner(const struct runner_setup *setup, size_t fd, size_t other)
{
	const struct runner_event *from = &setup->events[setup->places[fd].event];
	const struct runner_event *to = &setup->events[other];

	if (from->fd_count == to->fd_count)
		return to->first_fd + fd - from->first_fd;
	for (size_t i = to->first_fd; i < to->first_fd + to->fd_count; i++)
		if (setup->places[i].cpu == setup->places[fd].cpu)
			return i;
	return to->first_fd;
}

struct runner_fd *runner_fd_numbered(struct runner *r, int number)
{
	for (size_t i = 0; number >= 0 && i < r->setup.fd_count; i++)
		if (r->fds[i].number == number)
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
	*leader = event == NO_EVENT ? NULL : &r->fds[runner_partner(&r->setup, fd, event)];
	if (!*leader || (*leader)->number >= 0)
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

	fd->number =
		(int)syscall(SYS_perf_event_open, attr, args.pid, args.cpu, group_fd, args.flags);
	if (fd->number < 0) {
		r->result.value = attr->size;
		return runner_failed(r, FAILED_OPEN, errno);
	}
	fd->id_is_logged = false;
	fd->ring = NULL;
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
	for (size_t i = 0; i < r->setup.fd_count; i++)
		if (r->setup.events[r->setup.places[i].event].opens_first &&
		    !open_fd(r, NULL, &r->fds[i]))
			return false;
	return true;
}

void call_open(struct runner *r, const struct step *step, struct runner_fd *fd)
{
	const struct runner_event *events = r->setup.events, *event = &events[step->event];
	size_t member = event->leader == NO_EVENT ? event->next_member : NO_EVENT;

	if (fd->number >= 0) {
		runner_failed(r, FAILED_ALREADY_OPEN, EBUSY);
		return;
	}
	if (!open_fd(r, step, fd))
		return;
	for (; member != NO_EVENT; member = events[member].next_member) {
		struct runner_fd *other = &r->fds[runner_partner(&r->setup, fd - r->fds, member)];

		if (!r->setup.script->events[member].opened_by_step && other->number < 0 &&
		    !open_fd(r, step, other))
			return;
	}
	runner_returned(r, fd->number);
}

void call_close(struct runner *r, const struct step *step, struct runner_fd *fd)
{
	runner_drain(r, fd);
	while (step->munmap && fd->mapping)
		runner_unmap(r, fd);
	runner_returned(r, syscall(SYS_close, fd->number));
	fd->number = -1;
	if (fd->mapping)
		return;
	runner_attach(r, fd, NULL);
	runner_log(r, (struct log_entry){ LOG_RELEASED, .fd = runner_fd_index(r, fd) });
}
