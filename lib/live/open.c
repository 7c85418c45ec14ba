#include "lib/live/open.h"

#include <errno.h>

#include "lib/diagnose/diagnose.h"
#include "lib/event/event_pmu.h"
#include "lib/event/event_probe.h"
#include "lib/live/eviction.h"

#define GROUP_ATTEMPTS 10

/* The kernel's internal code, which leaks out of some PMU drivers. */
#define ENOTSUPP 524

/* A tid stands for one thread, even where the pids beside it give the event inherit by default. */
static bool stays_on_thread(const struct planned *p, int tid)
{
	const struct target *target = p->event->target;

	for (p = p->leader; p; p = p->sibling)
		if (!p->event->inherits_by_default)
			return false;
	return target->inheritance == INHERIT_DEFAULT && numbers_contain(&target->lone_tids, tid);
}

struct perf_call open_call(const struct planned *p, const struct slot *slot, int group_fd)
{
	struct perf_call call = {
		.attr = p->attr,
		.probe_text = p->event->probe_text,
		.pid = slot->subject,
		.cpu = slot->cpu,
		.group_fd = group_fd,
		.is_cgroup = p->event->target->kind == TARGET_CGROUP,
	};

	if (p->event->target->lone_tids.count && stays_on_thread(p, slot->subject))
		call.attr.flags &= ~ATTR_INHERIT;
	if (slot->pmu)
		event_pmu_apply(p->event, slot->pmu, &call.attr);
	if (probe_redirect(p->event, &call.attr))
		call.probe_text = NULL;
	return call;
}

static struct perf_call member_call(const struct fds *fds, const struct planned *p, size_t index)
{
	return open_call(p, &p->slots[index],
			 p->leader == p ? -1 : fds_at(fds, &p->leader->slots[index])->fd);
}

/* On E2BIG the kernel writes its own attr size over attr.size, so the error reports that size. */
static struct error *refusal(const struct planned *p, const struct perf_call *call, int code)
{
	struct error *err = diagnose_open(p, call, code);
	u32 size = call->attr.size;

	if (code == E2BIG && size && (size < ATTR_SIZE_MIN || size > perf_attr_size()))
		err->attr_size = perf_attr_size();
	return err;
}

/*
 * A thread found by scanning procfs may exit before the open. A thread named by the user may not.
 */
static bool may_have_gone(const struct planned *p, const struct slot *slot)
{
	const struct target *target = p->event->target;

	return target->kind == TARGET_TASKS && !numbers_contain(&target->tids, slot->subject);
}

static struct error *set_up(struct planned *p, struct event_fd *fd)
{
	if (p->start == START_DELAYED && !(p->attr.flags & ATTR_DISABLED))
		ioctl(fd->fd, PERF_IOC_DISABLE, 0);

	/* --where makes its tests anyway, so a kernel that refuses them is only slower. */
	if (p->narrowed_filter && ioctl(fd->fd, PERF_IOC_SET_FILTER, p->narrowed_filter))
		free(TAKE(p->narrowed_filter));
	if (!p->narrowed_filter && p->filter && ioctl(fd->fd, PERF_IOC_SET_FILTER, p->filter))
		return diagnose_set_filter(p->event, p->event->filter, p->filter, errno);
	if (ioctl(fd->fd, PERF_IOC_ID, &fd->id))
		return error_errno(ERROR_SYSTEM, errno, "cannot get the event's id");
	return NULL;
}

static void close_group(const struct fds *fds, struct planned *leader, size_t index)
{
	for (struct planned *p = leader; p; p = p->sibling)
		fds_close(fds_at(fds, &p->slots[index]));
}

/* Opens one fd of each member, back to back. Returns 0, or the errno that *@p got. */
static int try_group(const struct fds *fds, struct planned *leader, size_t index,
		     struct planned **p)
{
	if (fds_at(fds, &leader->slots[index])->fd >= 0)
		return 0; /* attach_open() has opened the group */
	for (*p = leader; *p; *p = (*p)->sibling) {
		struct perf_call call = member_call(fds, *p, index);
		int fd = perf_open(&call);

		if (fd < 0)
			return -fd;
		fds_at(fds, &(*p)->slots[index])->fd = fd;
	}
	return 0;
}

/*
 * Opens slot @index of each member of a group. If the target creates a thread just after the leader
 * is opened, the two threads may swap their inherited contexts, and the next member is refused.
 * Closing the group and retrying gets past that, and removes the partial group that the new thread
 * inherited.
 */
struct error *open_group_once(const struct fds *fds, struct planned *leader, size_t index,
			      struct planned **failed)
{
	bool may_race =
		leader->event->target->kind == TARGET_TASKS && leader->attr.flags & ATTR_INHERIT;
	struct error *err = NULL;
	int code, attempts = 0;

	while ((code = try_group(fds, leader, index, failed))) {
		struct perf_call call = member_call(fds, *failed, index);
		bool raced = may_race && *failed != leader && (code == EINVAL || code == ENODEV);
		bool gone = code == ESRCH && may_have_gone(leader, &leader->slots[index]);

		if (!gone && (!raced || ++attempts == GROUP_ATTEMPTS))
			return refusal(*failed, &call, code);
		close_group(fds, leader, index);
		if (gone)
			return NULL;
	}
	for (struct planned *p = leader; p && !err; p = p->sibling)
		err = set_up(*failed = p, fds_at(fds, &p->slots[index]));
	if (!err)
		fds_at(fds, &leader->slots[index])->stopwatch =
			eviction_open_stopwatch(leader, &leader->slots[index]);
	return err;
}

/* An event outside any group is a group of one. On error, *@failed is the member at fault. */
static struct error *open_group(struct planned *leader, const struct opening *opening,
				struct planned **failed)
{
	struct error *err = NULL;
	bool any_open = !leader->slot_count;

	for (struct planned *p = leader; p && !err; p = p->sibling)
		err = filter_build(*failed = p, &opening->filter_facts);
	for (size_t i = 0; !err && i < leader->slot_count; i++) {
		const struct event_fd *fd = fds_at(opening->fds, &leader->slots[i]);

		if (fd->is_needless || (fd->awaits_cpu && !target_is_task(leader->event->target)))
			continue;
		err = open_group_once(opening->fds, leader, i, failed);

		/* A task's event opens on an offline CPU too, but some PMUs may refuse that. */
		if (err && fd->awaits_cpu) {
			error_free(TAKE(err));
			close_group(opening->fds, leader, i);
		}
		any_open |= fds_at(opening->fds, &leader->slots[i])->fd >= 0;
	}
	for (struct planned *p = leader; p && !err; p = p->sibling)
		err = diagnose_taken_filter((*failed = p)->event);
	if (err || any_open)
		return err;

	struct perf_call call = open_call(leader, leader->slots, -1);

	return diagnose_open(*failed = leader, &call, ESRCH);
}

/* After the exec it is too late for a new plan, so an event with a fallback is tried before. */
static struct error *try_early(const struct planned *p)
{
	struct perf_call call = open_call(p, p->slots, -1);
	int code = p->event->fallback ? perf_try(&call) : 0;

	return code ? refusal(p, &call, code) : NULL;
}

static bool is_unsupported(const struct error *err)
{
	return error_stage_of(err) == STAGE_OPEN &&
	       (err->code == ENOENT || err->code == EOPNOTSUPP || err->code == ENODEV);
}

/*
 * Whether the refusal is specific to the event. A lack of fds, memory or a target hits any event.
 */
static bool is_own_fault(const struct error *err)
{
	return is_unsupported(err) || err->code == EINVAL || err->code == EPERM ||
	       err->code == EBUSY || err->code == EILSEQ || err->code == ENOTSUPP;
}

static void skip(const struct fds *fds, struct planned *p, struct error *reason,
		 struct warnings *skipped)
{
	plan_for_each_slot(slot, p)
		fds_close(fds_at(fds, slot));
	p->skipped = true;
	warnings_put(skipped, reason);
}

/* If the kernel refuses every match of a glob, the fault lies with the request. */
static struct error *end_glob(struct warnings *skipped, bool any_opened, struct warnings *warnings)
{
	struct error *reason = any_opened ? NULL : warnings_take(skipped);

	if (reason) {
		reason->kind = ERROR_SYSTEM;
		return reason;
	}
	while ((reason = warnings_take(skipped)))
		warnings_put(warnings, error_context(reason, "skipped"));
	return NULL;
}

/* Whether the event at @offset from @p in the plan is a match of the same glob. */
static bool has_glob_peer(const struct plan *plan, const struct planned *p, int offset)
{
	size_t other = p - plan->events + offset;

	return other < plan->event_count && p->event->glob &&
	       plan->events[other].event->glob == p->event->glob;
}

/* Returns null if the run can go on without @p. */
static struct error *handle_refusal(const struct plan *plan, struct planned *p, struct error *err,
				    struct opening *opening, struct warnings *skipped)
{
	bool skippable =
		(has_glob_peer(plan, p, 1) || has_glob_peer(plan, p, -1)) && is_own_fault(err);

	/* Leaving a group changes the plan, since the next member may have to lead. */
	if ((p->event->fallback && is_unsupported(err)) || (skippable && p->event->group))
		opening->replace = p;
	if (opening->replace || !skippable)
		return err;
	skip(opening->fds, p, err, skipped);
	return NULL;
}

struct error *open_events(struct plan *plan, struct opening *opening)
{
	AUTO(warnings_free) struct warnings skipped = { 0 };
	bool any_opened = false;

	plan_for_each(p, plan) {
		struct planned *failed = p;
		struct error *err = NULL;

		if (p->after_exec && !opening->after_exec)
			err = try_early(p);
		else if (p->after_exec == opening->after_exec && p->leader == p)
			err = open_group(p, opening, &failed);
		if (err)
			err = handle_refusal(plan, failed, event_blame(failed->event, err), opening,
					     &skipped);
		any_opened |= !p->skipped;
		if (!err && !has_glob_peer(plan, p, 1)) {
			err = end_glob(&skipped, any_opened, opening->warnings);
			any_opened = false;
		}
		if (err)
			return err;
	}
	return NULL;
}
