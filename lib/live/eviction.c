#include "lib/live/eviction.h"

#include "lib/live/open.h"

#define INHERIT_FLAGS (ATTR_INHERIT | ATTR_INHERIT_THREAD)

/* The flags that decide when an event is enabled, and in which tasks. */
#define TIMING_FLAGS (ATTR_DISABLED | ATTR_ENABLE_ON_EXEC | ATTR_REMOVE_ON_EXEC | INHERIT_FLAGS)

/* A dummy event on the target of @slot, with those of @flags that @p has. */
static struct perf_call dummy_like(const struct planned *p, const struct slot *slot, u64 flags)
{
	struct perf_call call = open_call(p, slot, -1);

	call.probe_text = NULL;
	call.attr = perf_dummy_call().attr;
	call.attr.flags = ATTR_EXCLUDE_KERNEL | (p->attr.flags & flags);
	return call;
}

/* All fds of one task have the same time_enabled, so only the first needs a stopwatch. */
static bool needs_stopwatch(const struct planned *p, const struct slot *slot)
{
	return p->has_stopwatch && (slot == p->slots || slot->subject != slot[-1].subject ||
				    !target_is_task(p->event->target));
}

int eviction_open_stopwatch(const struct planned *p, const struct slot *slot)
{
	if (!needs_stopwatch(p, slot))
		return -1;

	struct perf_call call = dummy_like(p, slot, TIMING_FLAGS);

	call.attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
	call.attr.flags |= p->start == START_DELAYED ? ATTR_DISABLED : 0;

	int fd = perf_open(&call);

	return fd < 0 ? -1 : fd;
}

u64 eviction_read_stopwatch(const struct event_fd *fd)
{
	struct {
		u64 value, time_enabled;
	} reading;

	if (fd->stopwatch < 0 || read(fd->stopwatch, &reading, sizeof(reading)) != sizeof(reading))
		return 0;
	return reading.time_enabled;
}

int eviction_open_reader(const struct planned *p, const struct slot *slot, int fd)
{
	if (!p->has_stopwatch)
		return -1;

	struct perf_call call = dummy_like(p, slot, INHERIT_FLAGS | ATTR_USE_CLOCKID);

	call.group_fd = fd;
	call.attr.flags |= ATTR_DISABLED;
	call.attr.clockid = p->attr.clockid;
	call.attr.read_format = p->attr.read_format | PERF_FORMAT_GROUP;

	int reader = perf_open(&call);

	return reader < 0 ? -1 : reader;
}
