#include "lib/script/refusal_rules.h"

#include <errno.h>
#include <string.h>

#include "lib/abi/fields.h"
#include "lib/diagnose/diagnose.h"
#include "lib/diagnose/refusal.h"
#include "lib/host/procfs.h"

static struct error *only_counts(const char *call)
{
	return refusal_because("sample_period", "give the attr a sample_period or sample_freq",
			       "%s is for an event that samples, and this one only counts", call);
}

static struct error *bad_refresh(const struct step_refusal *r)
{
	if (r->fd->attr.flags & ATTR_INHERIT)
		return refusal_because("inherit", "leave inherit out, or use enable",
				       "the kernel keeps no limit on the overflows of an inherited "
				       "event");
	return r->fd->attr.sample_period ? NULL : only_counts("REFRESH");
}

static struct error *bad_period(const struct step_refusal *r)
{
	u64 value = r->step->value.value;
	struct limits limits;

	limits_read(PROCFS, &limits);
	if (!r->fd->attr.sample_period)
		return only_counts("PERIOD");
	if (!value)
		return refusal_because("sample_period", "give 1 or more; to stop sampling, disable",
				       "a period cannot be changed to 0");
	if (r->fd->attr.flags & ATTR_FREQ && value > (u64)limits.max_sample_rate)
		return refusal_because("sample_freq", "lower the value, or raise that sysctl",
				       "the event has freq, and %llu Hz is above "
				       "kernel.perf_event_max_sample_rate, which is %lld",
				       value, limits.max_sample_rate);
	if (value & BIT(63))
		return refusal_because("sample_period", "give a period below 2^63",
				       "the period has its top bit set");
	return refusal_because("sample_period", "try a longer period",
			       "the event's PMU cannot sample at a period of %llu", value);
}

static struct error *not_an_event(const struct step_refusal *r)
{
	return refusal_because(
		"", "name an open event, or give null to detach",
		"the fd %d is not that of an event",
		(int)(r->step->id == STEP_ioctl ? r->step->value.value : r->step->group_fd.value));
}

static bool same_clock(const struct attr *a, const struct attr *b)
{
	return !((a->flags ^ b->flags) & ATTR_USE_CLOCKID) &&
	       (!(a->flags & ATTR_USE_CLOCKID) || attr_clockid(a) == attr_clockid(b));
}

static struct error *cannot_share(const struct step_refusal *r)
{
	const struct fd_state *from = r->fd, *to = r->other;

	if (from->index == to->index)
		return refusal_because("", "name another event, or give null to detach",
				       "an event cannot be redirected to itself");
	if (from->cpu != to->cpu)
		return refusal_because("cpu", "open both on one CPU, or both on cpu -1",
				       "the event is on cpu %d and %s on cpu %d, and a ring serves "
				       "only one",
				       from->cpu, r->other_name, to->cpu);
	if (from->cpu == -1 && from->pid != to->pid)
		return refusal_because(
			"pid", "open both on one CPU, where tasks may share a ring",
			"with cpu -1 a ring serves one thread, and %s watches another",
			r->other_name);
	if (!same_clock(&from->attr, &to->attr))
		return refusal_because("clockid", "give both the same clockid",
				       "%s has another clock, and a ring has only one",
				       r->other_name);
	if ((from->attr.flags ^ to->attr.flags) & ATTR_WRITE_BACKWARD)
		return refusal_because("write_backward", "set write_backward on both or neither",
				       "%s writes its ring in the other direction", r->other_name);
	return NULL;
}

static struct error *bad_output(const struct step_refusal *r)
{
	struct error *err = r->other->index == NO_FD ? NULL : cannot_share(r);

	if (err)
		return err;
	if (r->fd->is_mapped)
		return refusal_because("", "munmap it first",
				       "the event is mapped, so its output cannot be changed");
	if (r->other->index == NO_FD)
		return NULL;
	if (!r->other->has_ring)
		return refusal_because("", "put an mmap step for that event first",
				       "%s has no ring to write to", r->other_name);
	if ((r->fd->attr.flags | r->other->attr.flags) & ATTR_INHERIT && r->fd->cpu < 0)
		return refusal_because("inherit", "open both on a CPU, or leave inherit out",
				       "with inherit and cpu -1, children on several CPUs would "
				       "write to one ring");
	return NULL;
}

static struct error *nothing_to_pause(const struct step_refusal *r)
{
	if (r->fd->ring_size)
		return NULL;
	return refusal_because("", "map it first, with at least one data page",
			       "the event has no ring with data pages to pause or resume");
}

static struct error *not_a_breakpoint(const struct step_refusal *r UNUSED)
{
	return refusal_because("type", "close the event, and open one with the new attr",
			       "only the attr of a breakpoint can be modified");
}

/* The first field that differs, among those that a modify may not change. */
static const struct attr_field *find_fixed_field(const struct step_refusal *r)
{
	struct attr allowed = r->fd->attr;

	allowed.config1 = r->refused->config1;
	allowed.config2 = r->refused->config2;
	allowed.bp_type = r->refused->bp_type;
	allowed.sig_data = r->refused->sig_data;
	allowed.flags = (allowed.flags & ~ATTR_DISABLED) | (r->refused->flags & ATTR_DISABLED);
	for (const struct attr_field *f = attr_fields; f < attr_fields + attr_field_count; f++)
		if (attr_field_in_view(f, r->refused) &&
		    attr_field_get(f, &allowed) != attr_field_get(f, r->refused))
			return f;
	return NULL;
}

/* If only modifiable fields differ, the new attr is at fault, so diagnose it as an open. */
static struct error *bad_modify(const struct step_refusal *r)
{
	const struct attr_field *field = find_fixed_field(r);
	struct perf_call call = { *r->refused, .cpu = -1, .group_fd = -1 };
	struct planned p = *r->p;
	bool is_about_exec = field ? !strcmp(field->name, "enable_on_exec")
				   : !!(r->fd->attr.flags & ATTR_ENABLE_ON_EXEC);

	/* The kernel clears its own copy of enable_on_exec when that fires. */
	if (is_about_exec && r->code == EINVAL && !perf_try(&call))
		return refusal_because("enable_on_exec",
				       "after the exec, add \"enable_on_exec\": false to the "
				       "step's attr; before it, leave that out",
				       "a modify must repeat the kernel's enable_on_exec, which is "
				       "1 until the exec has enabled the event, and 0 afterwards");
	if (field && !is_about_exec && r->code != ENOSPC)
		return refusal_because(field->name,
				       "change only bp_addr, bp_len, bp_type, disabled and "
				       "sig_data; for the rest, open a new event",
				       "a modify may not change %s", field->name);
	p.attr = call.attr;
	p.leader = &p;

	struct error *err = diagnose_open(&p, &call, r->code);

	err->stage = STAGE_STEP;
	return err;
}

static struct error *unknown_ioctl(const struct step_refusal *r)
{
	if (r->step->id != STEP_ioctl)
		return refusal_because("", "use a newer kernel",
				       "this kernel lacks the ioctl for %s",
				       step_kinds[r->step->id].name);
	return refusal_because("", "check the number; its upper bits hold the argument's size",
			       "this kernel's events have no ioctl 0x%llx", r->step->request.value);
}

static struct error *short_read(const struct step_refusal *r)
{
	u64 format = r->fd->attr.read_format;
	int times = __builtin_popcountll(
		format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
	int each = 1 + __builtin_popcountll(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
	AUTO_FREE char *need = format & PERF_FORMAT_GROUP
				       ? mem_printf("%d and %d more for each of the group",
						    8 + 8 * times, 8 * each)
				       : mem_printf("%d", 8 * (times + each));

	return refusal_because("read_format", "raise the size, or leave it out",
			       "a read is never partial: it asks for %llu bytes, and the event's "
			       "read_format needs %s",
			       r->step->value.value, need);
}

static struct error *uneven_group(const struct step_refusal *r UNUSED)
{
	return refusal_because("inherit", "add members before the fork, or read once it has ended",
			       "a child has a copy of the group from before its members changed");
}

static struct error *still_running(const struct step_refusal *r)
{
	return refusal_because("", "raise the timeout, or leave it out",
			       "the command is still running after %g s",
			       (double)r->step->value.value / NS_PER_SECOND);
}

static struct error *no_user_counters(const struct step_refusal *r UNUSED)
{
	return refusal_because("", "use a read step",
			       "perf2json reads counters in user space only on x86-64 and arm64");
}

static struct error *bad_program(const struct step_refusal *r)
{
	return refusal_because("", "use a bpf step, which loads a program",
			       "the fd %llu is not a BPF program that the event can take",
			       r->step->value.value);
}

static struct error *bad_page(const struct step_refusal *r)
{
	return refusal_because(
		"", "use the step for that call, such as filter or modify, if there is one",
		"the ioctl 0x%llx got a page of zeros that starts with 0x%llx, and "
		"the event does not take that",
		r->step->request.value, r->step->value.value);
}

static struct error *bad_aux(const struct step_refusal *r)
{
	if (r->code == EOPNOTSUPP)
		return refusal_because("type",
				       "use an event of a PMU that traces, such as intel_pt",
				       "the event's PMU has no AUX area");
	if (r->code != EINVAL)
		return NULL;
	return refusal_because(
		"",
		"map the ring first, and then give \"aux\": true and a power of two as \"pages\"",
		"an offset other than 0 must be aux_offset, past the ring, with the size in "
		"aux_size");
}

static struct error *cannot_split(const struct step_refusal *r UNUSED)
{
	return refusal_because("", "leave \"offset\" and \"pages\" out",
			       "the kernel will not split an event's mapping, or change its size");
}

static struct error *refused_program(const struct step_refusal *r)
{
	if (r->step->map)
		return refusal_because(
			"",
			"use a bpf-output event without inherit, and a map with a key for its CPU",
			"the map %s does not take the event", r->step->map);
	if (r->code == EEXIST)
		return refusal_because("", "close the event, and open it again",
				       "the event has a BPF program already");
	return refusal_because("",
			       "a tracepoint takes a tracepoint program, a probe a kprobe program, "
			       "and any other event a perf_event program",
			       "the event does not take this program: %s", strerror(r->code));
}

static struct error *bad_query(const struct step_refusal *r)
{
	if (r->code == ENOSPC)
		return refusal_because("", "raise the size, or leave it out",
				       "more than %llu programs are attached",
				       r->step->value.value);
	if (r->code == E2BIG)
		return refusal_because("", "lower the size, or leave it out",
				       "QUERY_BPF gives at most %d ids", STEP_IDS_DEFAULT);
	if (r->code == EPERM)
		return refusal_because("", "run as root", "QUERY_BPF needs CAP_PERFMON");
	return r->code != EINVAL
		       ? NULL
		       : refusal_because("type", "ask a tracepoint's event",
					 "QUERY_BPF is only for events of the type TRACEPOINT");
}

static struct error *cannot_start(const struct step_refusal *r)
{
	return refusal_because("", "raise ulimit -u, -n or -v", "the task cannot start: %s",
			       strerror(r->code));
}

/* An `ioctl` step by number gets the explanation of the step that makes the same call. */
#define ANY_STEP STEP_KIND_COUNT

static const struct {
	enum step_id step;
	unsigned long request;
	int code; /* 0 for any */
	struct error *(*explain)(const struct step_refusal *r);
} rules[] = {
	{ ANY_STEP, 0, ENOTTY, unknown_ioctl },
	{ STEP_refresh, PERF_IOC_REFRESH, EINVAL, bad_refresh },
	{ STEP_period, PERF_IOC_PERIOD, EINVAL, bad_period },
	{ STEP_output, PERF_IOC_SET_OUTPUT, EBADF, not_an_event },
	{ STEP_output, PERF_IOC_SET_OUTPUT, 0, bad_output },
	{ STEP_pause, PERF_IOC_PAUSE_OUTPUT, EINVAL, nothing_to_pause },
	{ STEP_resume, 0, EINVAL, nothing_to_pause },
	{ STEP_modify, PERF_IOC_MODIFY_ATTRIBUTES, EOPNOTSUPP, not_a_breakpoint },
	{ STEP_modify, 0, 0, bad_modify },
	{ STEP_read, 0, ENOSPC, short_read },
	{ STEP_read, 0, ECHILD, uneven_group },
	{ STEP_wait, 0, ETIMEDOUT, still_running },
	{ STEP_rdpmc, 0, EOPNOTSUPP, no_user_counters },
	{ STEP_mmap, 0, 0, bad_aux },
	{ STEP_munmap, 0, EINVAL, cannot_split },
	{ STEP_munmap, 0, ENOMEM, cannot_split },
	{ STEP_mremap, 0, EINVAL, cannot_split },
	{ STEP_mremap, 0, EFAULT, cannot_split },
	{ STEP_bpf, 0, 0, refused_program },
	{ STEP_query_bpf, PERF_IOC_QUERY_BPF, 0, bad_query },
	{ STEP_fork, 0, 0, cannot_start },
	{ STEP_thread, 0, 0, cannot_start },
	{ STEP_exec, 0, 0, cannot_start },
	{ STEP_ioctl, PERF_IOC_SET_BPF, 0, bad_program },
};

struct error *refusal_of_call(const struct step_refusal *r)
{
	struct error *err = NULL;

	for (size_t i = 0; !err && i < ARRAY_SIZE(rules); i++) {
		bool applies =
			r->step->id == STEP_ioctl
				? rules[i].request && rules[i].request == r->step->request.value
				: rules[i].step == r->step->id;

		if ((applies || rules[i].step == ANY_STEP) &&
		    (!rules[i].code || rules[i].code == r->code))
			err = rules[i].explain(r);
	}
	return !err && r->step->id == STEP_ioctl ? bad_page(r) : err;
}
