#include "lib/live/saved_ids.h"

#include <errno.h>
#include <sys/syscall.h>

#include "lib/host/perf_call.h"

#define TRIAL_EVENT "syscalls:sys_enter_getppid"

static struct error *refuse(const struct event *event, const char *evidence)
{
	struct error *err = error_new(ERROR_REQUEST,
				      "the saved tracefs is not the running kernel's: %s, so the "
				      "samples would be of some other event",
				      evidence);

	error_hint(err, "save the copy again, or leave --tracefs out");
	return event_blame(event, error_stage(error_field(err, "config"), STAGE_TRACEFS));
}

/*
 * For a user who may not read the running kernel's tracefs: whether the saved id of TRIAL_EVENT
 * fails to count a getppid(). False if the copy has no such event, or no trial is allowed.
 */
static bool trial_fails(struct tracefs *saved)
{
	struct perf_call call = perf_dummy_call();
	AUTO_ERROR struct error *err = tracefs_id(saved, TRIAL_EVENT, &call.attr.config);
	u64 count;

	if (err)
		return false;
	call.attr.type = PERF_TYPE_TRACEPOINT;
	call.attr.flags = ATTR_EXCLUDE_KERNEL;

	AUTO_CLOSE int fd = perf_open(&call);

	if (fd < 0)
		return fd == -EINVAL || fd == -ENOENT;
	syscall(SYS_getppid);
	syscall(SYS_getppid);
	return read(fd, &count, sizeof(count)) == sizeof(count) && count != 2;
}

struct error *saved_ids_check(struct tracefs *saved, const struct events *events)
{
	AUTO_TRACEFS struct tracefs *live = tracefs_new(NULL);

	for (size_t i = 0; i < events->count; i++) {
		const struct event *event = events->items[i];
		u64 id;

		if (!event->tracepoint || event->attr.type != PERF_TYPE_TRACEPOINT)
			continue;

		AUTO_ERROR struct error *err = tracefs_id(live, event->tracepoint, &id);

		if (err && err->kind != ERROR_REQUEST)
			return trial_fails(saved)
				       ? refuse(event, "its id for " TRIAL_EVENT " is wrong")
				       : NULL;
		if (err)
			return refuse(event, "this kernel has no such event");
		if (id != event->attr.config) {
			AUTO_FREE char *ids = mem_printf("it has id %llu, and this kernel has %llu",
							 event->attr.config, id);

			return refuse(event, ids);
		}
	}
	return NULL;
}
