#include "lib/capture/open.h"

#include <errno.h>
#include <sys/resource.h>

#include "lib/capture/diagnose.h"
#include "lib/host/procfs.h"

/* For the standard streams, pipes and files; more is taken where the hard limit allows. */
#define SPARE_FDS 16

struct error *open_reserve_fds(const struct plan *plan)
{
	u64 need = plan->fd_count + SPARE_FDS;
	struct rlimit limit;

	for (size_t i = 0; i < plan->ring_count; i++)
		need += plan->rings[i].has_keeper;
	if (getrlimit(RLIMIT_NOFILE, &limit) || need + 512 <= limit.rlim_cur)
		return NULL;

	u64 hard = limit.rlim_max;

	limit.rlim_cur = limit.rlim_max = max_u64(hard, need);
	if (!setrlimit(RLIMIT_NOFILE, &limit) || need <= hard)
		return NULL;

	struct error *err = error_new(ERROR_SYSTEM,
				      "the run needs %llu fds, one for each event, thread and CPU, "
				      "but the hard limit (RLIMIT_NOFILE) is %llu",
				      need, hard);

	err->code = EMFILE;
	return error_hint(error_stage(err, "open"),
			  "raise ulimit -Hn, or watch fewer events or threads");
}

struct perf_call open_call(const struct planned *p, const struct slot *slot)
{
	return (struct perf_call){
		.attr = p->attr,
		.probe_text = p->event->probe_text,
		.pid = slot->subject,
		.cpu = slot->cpu,
		.group_fd = p->leader == p ? -1 : p->leader->slots[slot - p->slots].fd,
		.is_cgroup = p->event->target->kind == TARGET_CGROUP,
	};
}

/* Filters see global pids, which a process in a pid namespace cannot know; its name must do. */
char *open_self_filter(const struct numbers *tids)
{
	AUTO_FREE char *comm = procfs_comm(PROCFS, PROCFS_SELF);
	char *filter = NULL;

	if (procfs_in_pid_namespace(PROCFS))
		return mem_printf("comm != \"%s\"", comm ? comm : program_invocation_short_name);
	for (size_t i = 0; i < tids->count; i++)
		mem_append(&filter, "%scommon_pid != %d", i ? " && " : "", tids->items[i]);
	return filter;
}

static struct error *expand_filter(const char *text, int command_pid, char **filter)
{
	*filter = mem_strdup("");
	for (const char *at; (at = strstr(text, "$PID")); text = at + strlen("$PID")) {
		if (!command_pid)
			return error_hint(error_new(ERROR_REQUEST,
						    "the filter has $PID, but there is no command"),
					  "give a command, or write the pid as a number");
		if (procfs_in_pid_namespace(PROCFS))
			return error_hint(error_new(ERROR_SYSTEM,
						    "filters take global pids, and in this pid "
						    "namespace the one for $PID is unknown"),
					  "filter on comm, or run outside the pid namespace");
		mem_append(filter, "%.*s%d", (int)(at - text), text, command_pid);
	}
	mem_append(filter, "%s", text);
	return NULL;
}

static struct error *build_filter(const struct planned *p, const struct opening *opening,
				  char **filter)
{
	const char *text = p->event->filter;
	AUTO_FREE char *own = NULL;
	struct error *err = text ? expand_filter(text, opening->command_pid, &own) : NULL;

	if (err)
		return error_stage(err, "filter");
	if (!p->hides_self)
		*filter = TAKE(own);
	else if (own)
		*filter = mem_printf("(%s) && %s", own, opening->self_filter);
	else
		*filter = mem_strdup(opening->self_filter);
	return NULL;
}

/* Threads may exit between the scan and the open, unless the user has named them. */
static bool may_have_gone(const struct planned *p, const struct slot *slot)
{
	const struct target *target = p->event->target;

	return target->kind == TARGET_TASKS && !numbers_contain(&target->tids, slot->subject);
}

static struct error *open_event(struct planned *p, const struct opening *opening)
{
	AUTO_FREE char *filter = NULL;
	struct error *err = build_filter(p, opening, &filter);
	size_t opened = 0;

	if (err)
		return err;
	plan_for_each_slot(slot, p) {
		struct perf_call call = open_call(p, slot);

		if (p->leader != p && call.group_fd < 0)
			continue;

		int fd = perf_open(&call);

		if (fd == -ESRCH && may_have_gone(p, slot))
			continue;
		if (fd < 0)
			return diagnose_open(p, &call, -fd);
		slot->fd = fd;
		opened++;
		if (p->start == START_DELAYED && !(p->attr.flags & ATTR_DISABLED))
			ioctl(fd, PERF_IOC_DISABLE, 0);
		if (filter && ioctl(fd, PERF_IOC_SET_FILTER, filter))
			return diagnose_filter(p->event, errno);
		if (ioctl(fd, PERF_IOC_ID, &slot->id))
			return error_errno(ERROR_SYSTEM, errno, "cannot get the event's id");
	}
	if (opened || !p->slot_count)
		return NULL;

	struct perf_call call = open_call(p, p->slots);

	return diagnose_open(p, &call, ESRCH);
}

static bool is_unsupported(const struct error *err)
{
	return err->code == ENOENT || err->code == EOPNOTSUPP || err->code == ENODEV;
}

/* As opposed to a lack of fds, memory or a target, which would hit any event. */
static bool is_own_fault(const struct error *err)
{
	return is_unsupported(err) || err->code == EINVAL || err->code == EPERM ||
	       err->code == EBUSY || err->code == EILSEQ || err->code == 524;
}

static void skip(struct planned *p, struct error *reason, struct warnings *skipped)
{
	plan_for_each_slot(slot, p)
		scope_close(&slot->fd);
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

static bool same_glob(const struct plan *plan, const struct planned *p, const struct planned *other)
{
	return other >= plan->events && other < plan->events + plan->event_count &&
	       p->event->glob && other->event->glob == p->event->glob;
}

struct error *open_events(struct plan *plan, struct opening *opening)
{
	AUTO(warnings_free) struct warnings skipped = { 0 };
	bool any_opened = false;

	plan_for_each(p, plan) {
		if (p->after_exec != opening->after_exec)
			continue;

		struct error *err = event_blame(p->event, open_event(p, opening));
		bool has_peers = same_glob(plan, p, p + 1) ||
				 (p > plan->events && same_glob(plan, p, p - 1));
		bool skippable = err && has_peers && is_own_fault(err);

		/* Leaving a group changes the plan, since the next member may have to lead. */
		if (err &&
		    ((p->event->fallback && is_unsupported(err)) || (skippable && p->event->group)))
			opening->replace = p;
		if (err && (opening->replace || !skippable))
			return err;
		if (err)
			skip(p, err, &skipped);
		any_opened |= !p->skipped;
		if (same_glob(plan, p, p + 1))
			continue;
		err = end_glob(&skipped, any_opened, opening->warnings);
		if (err)
			return err;
		any_opened = false;
	}
	return NULL;
}

/* Backwards, so that members are ready when their leader starts. */
struct error *open_enable(struct plan *plan, enum start when)
{
	for (size_t i = plan->event_count; i--;) {
		struct planned *p = &plan->events[i];

		if (p->start != when)
			continue;
		plan_for_each_slot(slot, p) {
			if (slot->fd < 0)
				continue;
			if (ioctl(slot->fd, PERF_IOC_ENABLE, 0))
				return error_stage(
					event_blame(p->event, error_errno(ERROR_SYSTEM, errno,
									  "cannot enable it")),
					"enable");
			p->start = START_NEVER;
		}
	}
	return NULL;
}

void open_disable(const struct plan *plan)
{
	plan_for_each(p, plan)
		plan_for_each_slot(slot, p)
			if (slot->fd >= 0)
				ioctl(slot->fd, PERF_IOC_DISABLE, 0);
}

static bool read_slot(const struct planned *p, struct slot *slot, u8 *buffer, size_t size,
		      struct total *total)
{
	ssize_t got = slot->fd < 0 ? 0 : read(slot->fd, buffer, size);
	struct cursor c = cursor_over((struct bytes){ buffer, got > 0 ? got : 0 });
	struct counts counts = counts_open(&c, p->attr.read_format);
	size_t position = p->attr.read_format & PERF_FORMAT_GROUP ? p->position : 0;

	if (position >= counts.members)
		return false;
	while (position--)
		counts_next(&counts);

	struct count count = counts_next(&counts);

	slot->lost = count.lost;
	total->count.id = total->count.id ? total->count.id : slot->id;
	total->count.value += count.value;
	total->count.lost += count.lost;
	total->time_enabled += counts.time_enabled;
	total->time_running += counts.time_running;
	return true;
}

bool open_read(struct planned *p, struct total *total)
{
	size_t size = 3 * sizeof(u64) * (1 + p->leader->group_size);
	AUTO_FREE u8 *buffer = mem_alloc(size);
	bool any = false;

	*total = (struct total){ 0 };
	plan_for_each_slot(slot, p)
		any |= read_slot(p, slot, buffer, size, total);
	return any;
}
