/* Refusals for lack of privilege, or because of the task, CPU or cgroup that is to be watched. */
#include <errno.h>
#include <string.h>
#include <sys/resource.h>

#include "lib/diagnose/cgroup_tree.h"
#include "lib/diagnose/refusal.h"
#include "lib/event/complete.h"
#include "lib/host/cpus.h"
#include "lib/host/lockdown.h"
#include "lib/host/procfs_paths.h"

#define PRIVILEGE "run as root or with CAP_PERFMON"

static bool is_privileged(const struct refusal *r)
{
	return r->limits->cap_perfmon || r->limits->cap_sys_admin;
}

/* Explains that @what needs a perf_event_paranoid of @level or less; null if that is not why. */
static struct error *too_paranoid(const struct refusal *r, const char *fields, const char *instead,
				  int level, const char *what)
{
	if (is_privileged(r) || r->limits->paranoid <= level)
		return NULL;

	AUTO_FREE char *fix = mem_printf(
		"%s; or " PRIVILEGE "; or sysctl kernel.perf_event_paranoid=%d", instead, level);

	return refusal_because(fields, fix, "perf_event_paranoid is %lld, and %s needs %d or less",
			       r->limits->paranoid, what, level);
}

static struct error *perf_is_closed(const struct refusal *r)
{
	struct perf_call simplest = perf_dummy_call();

	if (perf_try(&simplest) != r->code)
		return NULL;
	if (!r->limits->has_perf && r->code == ENOSYS)
		return refusal_because("", "use a kernel built with CONFIG_PERF_EVENTS=y",
				       "this kernel has no perf events");
	if (r->code == EACCES && r->limits->paranoid > 2)
		return refusal_because("", "run as root, or sysctl kernel.perf_event_paranoid=2",
				       "perf_event_paranoid is %lld, which closes perf events to "
				       "unprivileged users altogether",
				       r->limits->paranoid);
	if (r->limits->seccomp)
		return refusal_because(
			"", "allow perf_event_open there; in Docker, --cap-add PERFMON",
			"even the simplest event is refused, and a seccomp filter is in "
			"force, as in a container");
	return refusal_because("", "look in the audit log for a denial of perf_event",
			       "even the simplest event is refused, probably by a security module");
}

static struct error *kernel_is_locked_down(const struct refusal *r)
{
	bool is_kprobe = r->p->event->probe == PROBE_KERNEL;

	if ((!is_kprobe && !refusal_samples(r, PERF_SAMPLE_REGS_INTR)) || !lockdown_hides_kernel())
		return NULL;
	if (is_kprobe)
		return refusal_because("type", "use a tracepoint or a uprobe; or " LOCKDOWN_FIX,
				       LOCKDOWN_CAUSE ", which bars every kprobe");
	return refusal_because(
		"sample_type",
		"remove PERF_SAMPLE_REGS_INTR, or use PERF_SAMPLE_REGS_USER; or " LOCKDOWN_FIX,
		LOCKDOWN_CAUSE ", which bars PERF_SAMPLE_REGS_INTR");
}

static struct error *target_is_cpu_wide(const struct refusal *r)
{
	if (target_is_task(r->p->event->target))
		return NULL;
	return too_paranoid(r, r->call->is_cgroup ? "cgroup" : "pid",
			    "trace a command, or a process of your own", 0,
			    "watching whole CPUs, as a request without a command or pid does,");
}

static struct error *probes_need_privilege(const struct refusal *r)
{
	if (!r->p->event->probe || r->limits->cap_sys_admin)
		return NULL;
	return refusal_because(
		"type", "run as root",
		"creating a probe takes CAP_SYS_ADMIN, or on some kernels CAP_PERFMON, "
		"whatever perf_event_paranoid (%lld) says",
		r->limits->paranoid);
}

static struct error *kernel_is_off_limits(const struct refusal *r)
{
	if (!refusal_has(r, ATTR_EXCLUDE_KERNEL) && complete_is_kernel_only(r->p->event, r->attr))
		return too_paranoid(r, "exclude_kernel",
				    "use syscalls:*, or dummy with \"context_switch\": true", 1,
				    "an event that happens only in the kernel");
	if (!refusal_has(r, ATTR_EXCLUDE_KERNEL))
		return too_paranoid(r, "exclude_kernel",
				    refusal_has(r, ATTR_EXCLUDE_USER)
					    ? "watch user mode instead, with :u, or with "
					      "\"exclude_kernel\": true in place of exclude_user"
					    : "add \"exclude_kernel\": true",
				    1, "an event without exclude_kernel");
	if (refusal_samples(r, PERF_SAMPLE_PHYS_ADDR))
		return too_paranoid(r, "sample_type", "remove PERF_SAMPLE_PHYS_ADDR", 1,
				    "PERF_SAMPLE_PHYS_ADDR");
	if (refusal_samples(r, PERF_SAMPLE_CALLCHAIN) &&
	    !refusal_has(r, ATTR_EXCLUDE_CALLCHAIN_KERNEL) &&
	    refusal_cured(r, "exclude_callchain_kernel", 1))
		return too_paranoid(r, "exclude_callchain_kernel sample_type",
				    "add \"exclude_callchain_kernel\": true", 1,
				    "a callchain that may hold kernel frames");
	if (refusal_has(r, ATTR_TEXT_POKE) && refusal_cured(r, "text_poke", 0))
		return too_paranoid(r, "text_poke", "remove text_poke", 1, "text_poke");
	return NULL;
}

static struct error *namespaces_need_privilege(const struct refusal *r)
{
	if (!refusal_has(r, ATTR_NAMESPACES) || is_privileged(r))
		return NULL;
	return refusal_because(
		"namespaces", "remove namespaces; or " PRIVILEGE,
		"namespaces takes CAP_PERFMON, whatever perf_event_paranoid (%lld) says",
		r->limits->paranoid);
}

static struct error *task_is_not_ours(const struct refusal *r)
{
	struct perf_call simplest = perf_dummy_call();

	simplest.pid = r->call->pid;
	if (!target_is_task(r->p->event->target) || perf_try(&simplest) != EACCES)
		return NULL;

	AUTO_FREE char *uid = procfs_status(PROCFS, r->call->pid, "Uid");

	return refusal_because(
		"pid", "trace it as its owner; or " PRIVILEGE,
		"task %d belongs to user %ld, and user %d may watch only what it could "
		"ptrace",
		r->call->pid, uid ? strtol(uid, NULL, 10) : -1, geteuid());
}

static struct error *payload_is_off_limits(const struct refusal *r)
{
	if (r->attr->type != PERF_TYPE_TRACEPOINT || !refusal_samples(r, PERF_SAMPLE_RAW))
		return NULL;
	return too_paranoid(r, "sample_type", "keep to syscalls:* on your own tasks", -1,
			    "PERF_SAMPLE_RAW on this tracepoint");
}

static struct error *task_has_gone(const struct refusal *r)
{
	return refusal_because("pid", "attach to a process that is still running",
			       "task %d has exited, or is a zombie", r->call->pid);
}

static struct error *cpu_is_absent(const struct refusal *r)
{
	AUTO_NUMBERS struct numbers online = { 0 };

	cpus_online(CPUS_ROOT, &online);
	if (r->call->cpu < 0 || numbers_contain(&online, r->call->cpu))
		return NULL;

	AUTO_FREE char *list = numbers_format(&online);

	return refusal_because("cpu", "choose among those, or leave cpu out",
			       "CPU %d is not online; the online CPUs are %s", r->call->cpu, list);
}

static struct error *cgroup_is_unfit(const struct refusal *r)
{
	struct perf_call simplest = perf_dummy_call();

	simplest.pid = r->call->pid;
	simplest.cpu = r->call->cpu;
	simplest.is_cgroup = true;
	if (!r->call->is_cgroup || perf_try(&simplest) != r->code)
		return NULL;
	if (r->code == EINVAL)
		return refusal_because("cgroup", "use a kernel built with CONFIG_CGROUP_PERF=y",
				       "this kernel cannot watch cgroups");

	AUTO_FREE char *link = procfs_fd_path(r->call->pid);
	AUTO_FREE char *path = realpath(link, NULL);
	AUTO_FREE char *command = cgroup_tree_fix(link);
	AUTO_FREE char *fix = command ? mem_printf("enable any one: %s", command) : NULL;

	if (fix)
		return refusal_because("cgroup", fix,
				       "%s gets the perf_event controller only once its cgroup2 "
				       "tree has some other controller enabled",
				       path ?: "the cgroup");
	return refusal_because("cgroup",
			       "give a directory of the version 1 hierarchy that has perf_event "
			       "or, if there is none, of cgroup2",
			       "%s is in a hierarchy without the perf_event controller",
			       path ?: "the cgroup");
}

static struct error *out_of_fds(const struct refusal *r)
{
	struct rlimit limit = { 0 };

	(void)r;
	getrlimit(RLIMIT_NOFILE, &limit);
	return refusal_because("", "raise ulimit -Hn, or watch fewer events or threads",
			       "all %llu file descriptors (RLIMIT_NOFILE) are in use",
			       (u64)limit.rlim_cur);
}

const struct rule access_rules[] = {
	{ EMFILE, out_of_fds },
	{ ENOSYS, perf_is_closed },
	{ EACCES, perf_is_closed },
	{ EPERM, perf_is_closed },
	{ EPERM, kernel_is_locked_down },
	{ EACCES, probes_need_privilege },
	{ EACCES, target_is_cpu_wide },
	{ EACCES, task_is_not_ours },
	{ EACCES, kernel_is_off_limits },
	{ EACCES, namespaces_need_privilege },
	{ EPERM, payload_is_off_limits },
	{ ESRCH, task_has_gone },
	{ EINVAL, cpu_is_absent },
	{ ENODEV, cpu_is_absent },
	{ ENOENT, cgroup_is_unfit },
	{ EINVAL, cgroup_is_unfit },
	{ 0 },
};
