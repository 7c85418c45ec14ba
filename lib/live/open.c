#include "lib/live/open.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>

#include "lib/diagnose/diagnose.h"
#include "lib/host/procfs.h"

/* For the standard streams, pipes and files; more is taken where the hard limit allows. */
#define SPARE_FDS 16

#define GROUP_ATTEMPTS 10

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

	error_set_errno(err, EMFILE);
	return error_hint(error_stage(err, STAGE_OPEN),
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

static struct error *build_filter(struct planned *p, const struct opening *opening)
{
	const char *text = p->event->filter;
	AUTO_FREE char *own = NULL;
	struct error *err = text ? expand_filter(text, opening->command_pid, &own) : NULL;

	if (err)
		return error_stage(err, STAGE_FILTER);
	if (!p->hides_self)
		p->filter = TAKE(own);
	else if (own)
		p->filter = mem_printf("(%s) && %s", own, opening->self_filter);
	else
		p->filter = mem_strdup(opening->self_filter);
	return NULL;
}

/* Threads may exit between the scan and the open, unless the user has named them. */
static bool may_have_gone(const struct planned *p, const struct slot *slot)
{
	const struct target *target = p->event->target;

	return target->kind == TARGET_TASKS && !numbers_contain(&target->tids, slot->subject);
}

static struct error *set_up(const struct planned *p, struct slot *slot)
{
	if (p->start == START_DELAYED && !(p->attr.flags & ATTR_DISABLED))
		ioctl(slot->fd, PERF_IOC_DISABLE, 0);
	if (p->filter && ioctl(slot->fd, PERF_IOC_SET_FILTER, p->filter))
		return diagnose_filter(p->event, errno);
	if (ioctl(slot->fd, PERF_IOC_ID, &slot->id))
		return error_errno(ERROR_SYSTEM, errno, "cannot get the event's id");
	return NULL;
}

static void close_group(struct planned *leader, size_t index)
{
	for (struct planned *p = leader; p; p = p->sibling)
		scope_close(&p->slots[index].fd);
}

/* Opens one fd of each member, back to back. Returns 0, or the errno that *@p got. */
static int try_group(struct planned *leader, size_t index, struct planned **p)
{
	for (*p = leader; *p; *p = (*p)->sibling) {
		struct perf_call call = open_call(*p, &(*p)->slots[index]);
		int fd = perf_open(&call);

		if (fd < 0)
			return -fd;
		(*p)->slots[index].fd = fd;
	}
	return 0;
}

/*
 * If a running thread makes another just after its leader is open, the two may
 * swap their inherited contexts, and the next member is refused. Starting again
 * gets past that, and takes back the half-made group that the new thread has.
 */
static struct error *open_group_once(struct planned *leader, size_t index, struct planned **failed)
{
	bool may_race =
		leader->event->target->kind == TARGET_TASKS && leader->attr.flags & ATTR_INHERIT;
	struct error *err = NULL;
	int code, attempts = 0;

	while ((code = try_group(leader, index, failed))) {
		struct perf_call call = open_call(*failed, &(*failed)->slots[index]);
		bool raced = may_race && *failed != leader && (code == EINVAL || code == ENODEV);
		bool gone = code == ESRCH && may_have_gone(leader, &leader->slots[index]);

		if (!gone && (!raced || ++attempts == GROUP_ATTEMPTS))
			return diagnose_open(*failed, &call, code);
		close_group(leader, index);
		if (gone)
			return NULL;
	}
	for (struct planned *p = leader; p && !err; p = p->sibling)
		err = set_up(*failed = p, &p->slots[index]);
	return err;
}

/* An event outside any group is a group of one. On error, *@failed is the member at fault. */
static struct error *open_group(struct planned *leader, const struct opening *opening,
				struct planned **failed)
{
	struct error *err = NULL;
	bool any_open = !leader->slot_count;

	for (struct planned *p = leader; p && !err; p = p->sibling)
		err = build_filter(*failed = p, opening);
	for (size_t i = 0; !err && i < leader->slot_count; i++) {
		err = open_group_once(leader, i, failed);
		any_open |= leader->slots[i].fd >= 0;
	}
	if (err || any_open)
		return err;

	struct perf_call call = open_call(leader, leader->slots);

	return diagnose_open(*failed = leader, &call, ESRCH);
}

/* After the exec it is too late for a new plan, so an event with a fallback is tried before. */
static struct error *try_early(const struct planned *p)
{
	struct perf_call call = open_call(p, p->slots);
	int code = p->event->fallback ? perf_try(&call) : 0;

	return code ? diagnose_open(p, &call, code) : NULL;
}

static bool is_unsupported(const struct error *err)
{
	return error_stage_of(err) == STAGE_OPEN &&
	       (err->code == ENOENT || err->code == EOPNOTSUPP || err->code == ENODEV);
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

/* Whether the event @step places from @p is a match of the same glob. */
static bool has_glob_peer(const struct plan *plan, const struct planned *p, int step)
{
	size_t other = p - plan->events + step;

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
	skip(p, err, skipped);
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
					STAGE_ENABLE);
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
