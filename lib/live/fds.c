#include "lib/live/fds.h"

#include <errno.h>
#include <sys/resource.h>

#include "lib/host/perf_call.h"

/* The fds left for standard streams, pipes and files: at least SPARE_FDS_MIN, ideally SPARE_FDS. */
#define SPARE_FDS_MIN 16
#define SPARE_FDS 512

/*
 * A task that is being made during PERF_IOC_ENABLE may copy the event while it is still disabled,
 * and join the kernel's list of copies only after the ioctl. Its descendants then start disabled
 * too. So an inherited event on a running task is enabled again, a few times.
 */
#define ENABLE_REPEATS 3
#define ENABLE_PAUSE_US 500

static struct error *reserve(const struct plan *plan)
{
	u64 need = plan->fd_count + SPARE_FDS_MIN;
	struct rlimit limit;

	for (size_t i = 0; i < plan->ring_count; i++)
		need += plan->rings[i].has_dummy_owner;
	plan_for_each(p, plan)
		need += p->has_stopwatch ? p->slot_count : 0;
	if (getrlimit(RLIMIT_NOFILE, &limit) || need + SPARE_FDS <= limit.rlim_cur)
		return NULL;

	u64 hard = limit.rlim_max;

	limit.rlim_cur = limit.rlim_max = max_u64(hard, need);
	if (!setrlimit(RLIMIT_NOFILE, &limit) || need <= hard)
		return NULL;

	struct error *err = error_new(ERROR_SYSTEM,
				      "the run needs %llu fds, one for each event, thread and CPU, "
				      "but the hard limit (RLIMIT_NOFILE) is %llu",
				      need, hard);

	error_set_errno(err, EMFILE);
	return error_hint(error_stage(err, STAGE_OPEN),
			  "raise ulimit -Hn, or watch fewer events or threads");
}

struct error *fds_init(struct fds *fds, const struct plan *plan)
{
	fds->count = plan->fd_count;
	fds->items = mem_array(fds->count, sizeof(*fds->items));
	for (size_t i = 0; i < fds->count; i++)
		fds->items[i].fd = fds->items[i].stopwatch = -1;
	return reserve(plan);
}

void fds_close(struct event_fd *fd)
{
	scope_close(&fd->fd);
	scope_close(&fd->stopwatch);
}

void fds_free(struct fds *fds)
{
	for (size_t i = 0; i < fds->count; i++)
		fds_close(&fds->items[i]);
	free(fds->items);
	*fds = (struct fds){ 0 };
}

/* Returns false, with errno set, if an fd of @p cannot be enabled. */
static bool enable_event(const struct fds *fds, const struct planned *p)
{
	plan_for_each_slot(slot, p) {
		const struct event_fd *fd = fds_at(fds, slot);

		if (fd->fd >= 0 && ioctl(fd->fd, PERF_IOC_ENABLE, 0))
			return false;
		if (fd->stopwatch >= 0)
			ioctl(fd->stopwatch, PERF_IOC_ENABLE, 0);
	}
	return true;
}

/* Goes through the plan backwards, so that members are enabled before their leader. */
static struct error *enable_all(const struct fds *fds, const struct plan *plan, enum start when)
{
	for (size_t i = plan->event_count; i--;) {
		const struct planned *p = &plan->events[i];

		if (p->start == when && !enable_event(fds, p))
			return error_stage(event_blame(p->event, error_errno(ERROR_SYSTEM, errno,
									     "cannot enable it")),
					   STAGE_ENABLE);
	}
	return NULL;
}

struct error *fds_enable(const struct fds *fds, struct plan *plan, enum start when)
{
	struct error *err = enable_all(fds, plan, when);
	bool may_race = false;

	plan_for_each(p, plan)
		may_race |= p->start == when && p->attr.flags & ATTR_INHERIT &&
			    (p->event->target->kind == TARGET_TASKS || when == START_DELAYED);
	for (int i = 0; !err && may_race && i < ENABLE_REPEATS; i++) {
		usleep(ENABLE_PAUSE_US);
		err = enable_all(fds, plan, when);
	}
	plan_for_each(p, plan)
		plan_for_each_slot(slot, p)
			if (p->start == when && fds_at(fds, slot)->fd >= 0)
				p->start = START_NEVER;
	return err;
}

void fds_disable(const struct fds *fds)
{
	for (size_t i = 0; i < fds->count; i++) {
		const struct event_fd *fd = &fds->items[i];

		if (fd->stopwatch >= 0)
			ioctl(fd->stopwatch, PERF_IOC_DISABLE, 0);
		if (fd->fd >= 0)
			ioctl(fd->fd, PERF_IOC_DISABLE, 0);
	}
}
