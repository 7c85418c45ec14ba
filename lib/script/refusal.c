/* Explains failed opens, mmaps, filters and work. refusal_rules.c explains the other calls. */
#include "lib/script/refusal.h"

#include <assert.h>
#include <errno.h>
#include <string.h>

#include "lib/base/number.h"
#include "lib/diagnose/diagnose.h"
#include "lib/diagnose/refusal.h"
#include "lib/host/cpus.h"
#include "lib/script/refusal_rules.h"
#include "lib/script/runner_open.h"

#define KNOWN_OPEN_FLAGS \
	(PERF_FLAG_FD_NO_GROUP | PERF_FLAG_FD_OUTPUT | PERF_FLAG_PID_CGROUP | PERF_FLAG_FD_CLOEXEC)

static const struct planned *event_of(const struct step_refusal *r, const struct fd_state *fd)
{
	return &r->plan->events[r->setup->places[fd->index].event];
}

/* The step, if it names the failed event; null if that event is a member opened with its leader. */
static const struct step *own_step(const struct step_refusal *r)
{
	return r->step && &r->plan->events[r->step->event] == r->p ? r->step : NULL;
}

static struct error *bad_place(const struct step_refusal *r, unsigned long flags)
{
	int pid = r->fd->pid, cpu = r->fd->cpu;
	AUTO_NUMBERS struct numbers online = { 0 };

	cpus_online(CPUS_ROOT, &online);
	if (flags & PERF_FLAG_PID_CGROUP && r->code == EINVAL && (pid == -1 || cpu == -1))
		return refusal_because("flags", "give the event a \"cgroup\" and a \"cpu\"",
				       "PID_CGROUP needs a cgroup's fd as the pid, and one CPU");
	if (flags & PERF_FLAG_PID_CGROUP && !r->step->cgroup &&
	    (r->step->pid.given || r->step->flags.given) && (r->code == EBADF || r->code == ENOENT))
		return refusal_because("flags", "give the event a \"cgroup\", and leave flags out",
				       "with PID_CGROUP the pid is an fd, and %d is not a cgroup's",
				       pid);
	if (r->code == EINVAL && pid == -1 && cpu == -1)
		return refusal_because("pid cpu", "give a CPU, or a pid; 0 is the runner",
				       "pid -1 with cpu -1 would be every task on every CPU, which "
				       "one event cannot watch");
	if (r->code == ESRCH)
		return refusal_because("pid", "give the id of a live thread; 0 is the runner",
				       "there is no thread %d, or it has exited", pid);
	if ((r->code != EINVAL && r->code != ENODEV) || cpu == -1 || numbers_contain(&online, cpu))
		return NULL;

	AUTO_FREE char *cpus = numbers_format(&online);
	AUTO_FREE char *fix = mem_printf("give one of %s, or -1 for any", cpus);

	return refusal_because("cpu", fix, "there is no CPU %d, or it is offline", cpu);
}

static struct error *bad_leader(const struct step_refusal *r, unsigned long flags)
{
	const struct step *own = own_step(r);

	if (r->code == EBADF && own && own->group_fd.given && r->other->index == NO_FD)
		return refusal_because("group_fd", "name an open event, or give -1 for no group",
				       "group_fd %d is not the fd of an event",
				       (int)own->group_fd.value);
	if (r->code != EINVAL || r->other->index == NO_FD)
		return NULL;
	if (!(flags & PERF_FLAG_FD_NO_GROUP) &&
	    (r->fd->pid != r->other->pid || r->fd->cpu != r->other->cpu))
		return refusal_because("pid cpu", "open the member where its leader is",
				       "a group has one task and CPU: %s has pid %d and cpu %d, "
				       "and this event %d and %d",
				       r->other_name, r->other->pid, r->other->cpu, r->fd->pid,
				       r->fd->cpu);
	if (flags & PERF_FLAG_FD_OUTPUT && !r->other->has_ring)
		return refusal_because("flags", "map that event first",
				       "FD_OUTPUT needs a ring, and %s has none", r->other_name);
	return NULL;
}

/* Blames flags, size, pid, cpu or group_fd, which an open step passes to the kernel unchecked. */
static struct error *bad_argument(const struct step_refusal *r, unsigned long flags)
{
	const struct step *own = own_step(r);
	struct error *err;

	if (r->code == EINVAL && flags & ~KNOWN_OPEN_FLAGS)
		return refusal_because(
			"flags", "use FD_NO_GROUP, FD_OUTPUT, PID_CGROUP or FD_CLOEXEC",
			"the kernel does not know the flags 0x%llx", flags & ~KNOWN_OPEN_FLAGS);
	if (r->code == E2BIG && own && own->text && own->text[strspn(own->text, "0")])
		return refusal_because("size", "make the tail zeros, or leave it out",
				       "the kernel's attr has %llu bytes, and those past it must "
				       "all be zero, up to a page",
				       r->entry->value);
	return (err = bad_place(r, flags)) ? err : bad_leader(r, flags);
}

/*
 * The arguments for repeating the open of @fd as a trial. The command may have ended, so this
 * process takes its place as the target.
 */
static struct perf_call trial_of(const struct step_refusal *r, const struct fd_state *fd)
{
	const struct event *event = event_of(r, fd)->event;
	bool stands_in =
		event->target->kind == TARGET_COMMAND && fd->pid == r->setup->places[fd->index].pid;

	return (struct perf_call){
		.attr = fd->attr,
		.probe_text = event->probe_text,
		.pid = stands_in ? 0 : fd->pid,
		.cpu = fd->cpu,
		.group_fd = -1,
		.is_cgroup = event->target->kind == TARGET_CGROUP || (r->step && r->step->cgroup),
	};
}

static struct error *refused_open(const struct step_refusal *r)
{
	unsigned long flags = runner_open_args(r->setup, r->step, r->fd->index).flags;
	struct error *err = r->step ? bad_argument(r, flags) : NULL;
	struct perf_call call = trial_of(r, r->fd);
	struct planned p = *r->p;
	AUTO_CLOSE int leader_fd = -1;

	if (err)
		return err;
	p.attr = call.attr;
	p.leader = &p;
	if (r->other->index != NO_FD && !(flags & PERF_FLAG_FD_NO_GROUP)) {
		struct perf_call leader = trial_of(r, r->other);

		leader.attr.flags |= ATTR_DISABLED;
		leader_fd = perf_open(&leader);
		call.group_fd = leader_fd < 0 ? -1 : leader_fd;
		p.leader = (struct planned *)event_of(r, r->other);
	}

	/* If the same open works in this process, the cause is the state of the runner's group. */
	if (r->code != EINVAL || call.group_fd < 0 || perf_try(&call))
		return diagnose_open(&p, &call, r->code);
	return refusal_because(
		"group",
		"name the group's leader, and join an inherited group before it has "
		"children",
		"the event cannot join %s now: that is itself a member, or its events "
		"have been swapped with a child's, or the group is full",
		r->other_name);
}

static struct error *refused_mmap(const struct step_refusal *r)
{
	u64 pages = r->entry->value, has = r->fd->ring_size / getpagesize();
	struct planned p = *r->p;

	if (r->code == EINVAL && r->fd->attr.flags & ATTR_INHERIT && r->fd->cpu < 0)
		return refusal_because("inherit",
				       "give the event CPUs with \"cpu\", or leave inherit out",
				       "the kernel will not map an event that has inherit and cpu "
				       "-1, as children on several CPUs would write to one ring");
	if (r->code == EINVAL && pages & (pages - 1))
		return refusal_because("pages", "give 0, 1, 2, 4, 8 or another power of two",
				       "a ring cannot have %llu data pages", pages);
	if (r->code == EINVAL && r->fd->has_ring && pages != has)
		return refusal_because("pages", "give the same size, or munmap it first",
				       "the event has a ring of %llu pages already, not %llu", has,
				       pages);
	if (r->code == EBUSY && r->fd->has_ring)
		return refusal_because(
			"", "detach it first, by an output step with \"to\": null",
			"the event writes to another's ring, so it cannot be mapped");
	p.attr = r->fd->attr;
	return diagnose_mmap(&p, &(struct slot){ r->fd->pid, r->fd->cpu }, r->code, 1, pages);
}

static struct error *refused_filter(const struct step_refusal *r, const char *text)
{
	struct event event = *r->p->event;

	if (r->code == EEXIST)
		return refusal_because("filter",
				       "join the conditions with &&, or close and open the event",
				       "the event has a filter already, and keeps it for good");
	event.filter = (char *)text;
	return diagnose_filter(&event, r->code);
}

static struct error *failed_work(const struct workload_gate *gate)
{
	if (gate->status)
		return refusal_because("", "check the steps after forks; `exit` must give 0",
				       "a child ended with status %d", gate->status);
	return refusal_because("", "`perf2json-workload --help` says what each of its steps needs",
			       "the workload failed at %.*s: %s", (int)sizeof(gate->what),
			       gate->what, strerror(gate->code));
}

/* The failures that always concern one event. */
static struct error *event_failure(const struct step_refusal *r)
{
	assert(r->p);
	switch (r->entry->failure) {
	case FAILED_OPEN:
		return error_stage(refused_open(r), STAGE_OPEN);
	case FAILED_FILTER:
		return refused_filter(r, r->p->event->filter);
	case FAILED_MMAP:
		return error_stage(refused_mmap(r), STAGE_MMAP);
	case FAILED_MMAP_AUX:
		return diagnose_mmap_aux(r->p->event, r->code, r->entry->value);
	case FAILED_NOT_OPEN:
		return refusal_because("",
				       "put its open step first; an event that has one is opened "
				       "only there",
				       "%s is not open", r->p->event->name);
	default:
		assert(r->step);
		return refused_filter(r, r->step->text);
	}
}

static struct error *find_cause(const struct step_refusal *r, const void *payload)
{
	if (r->step && r->step->fault && r->code == EFAULT)
		return refusal_because("", "take \"fault\" out",
				       "the step passes a bad pointer, as it is told to");
	switch (r->entry->failure) {
	case FAILED_OPEN:
	case FAILED_FILTER:
	case FAILED_MMAP:
	case FAILED_MMAP_AUX:
	case FAILED_NOT_OPEN:
		return event_failure(r);
	case FAILED_WORK:
		return failed_work(payload);
	case FAILED_SETUP:
		return refusal_because("", "raise ulimit -v, or shorten the script",
				       "the runner cannot have its memory: %s", strerror(r->code));
	case FAILED_ALREADY_OPEN:
		return refusal_because("", "put a close step before this one",
				       "the event is open already");
	case FAILED_NOT_MAPPED:
		return refusal_because(
			"", "put an mmap step before this one; a fork or an exec keeps no mapping",
			"the event is not mapped");
	case FAILED_TABLE_FULL:
		return refusal_because(
			"", "close or unmap some in each round",
			"the runner has no room for more fds or mappings of this step");
	case FAILED_OUTSIDE:
		return refusal_because(
			"", "lower \"offset\" or \"pages\"; a ring's control page is its page 0",
			"the part does not lie within the mapping");
	case FAILED_READ_ONLY:
		return refusal_because("", "map the ring with \"writable\": true",
				       "the event's control page is read-only");
	case FAILED_STILL_HELD:
		return refusal_because("", "end the round with a work step without \"run\"",
				       "the workload still waits at a hold from an earlier round");
	case FAILED_TASK_RUNS:
		assert(r->step);
		return refusal_because("",
				       "put an exit step before this one, or choose another name",
				       "the task %s is running already", r->step->task_name);
	case FAILED_NO_TASK:
		return refusal_because(
			"", "look for an earlier exit, kill or exec, or a workload's exit",
			"the task %s has ended, or has not started",
			r->setup->script->task_names[r->entry->value]);
	case FAILED_SIGNAL_LOOP:
		return refusal_because(
			"sigtrap",
			"raise the period; a handler's return is a system call, and on arm64 "
			"repeats a breakpoint's access, so an event may raise its own next signal",
			"%d signals came in one step, so no more are taken", RUNNER_SIGNALS_MAX);
	default:
		assert(r->step);
		return r->step->id == STEP_filter ? event_failure(r) : refusal_of_call(r);
	}
}

struct error *refusal_explain(const struct runner_setup *setup, const struct plan *plan,
			      const struct log_entry *entry, const void *payload)
{
	static const struct evidence none = { { NO_FD }, { NO_FD } };
	const struct evidence *evidence = entry->failure == FAILED_WORK ? &none : payload;
	struct step_refusal r = {
		.setup = setup,
		.plan = plan,
		.step = entry->step == NO_STEP ? NULL : &setup->script->steps[entry->step],
		.entry = entry,
		.code = entry->code,
		.fd = &evidence->subject,
		.other = &evidence->other,
		.refused = &evidence->refused,
	};

	r.p = r.fd->index == NO_FD ? NULL : event_of(&r, r.fd);
	r.other_name = r.other->index == NO_FD ? NULL : event_of(&r, r.other)->event->name;

	struct error *err = find_cause(&r, payload);

	if (!err)
		err = refusal_because(
			"", "the kernel's log (dmesg) may say more",
			"the kernel refuses %s (%s), for a reason that perf2json does "
			"not know",
			step_kinds[r.step->id].name, strerror(r.code));
	error_set_errno(err, r.code);
	if (!r.step)
		return r.p && !err->event ? event_blame(r.p->event, err) : err;
	free(TAKE(err->where));
	step_blame(err, setup->script, entry->step);
	return error_stage(r.p ? error_event(err, r.p->event->name) : err, STAGE_STEP);
}
