/* Refusals by the PMU that the attr's type selects. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/abi/arch.h"
#include "lib/diagnose/refusal.h"
#include "lib/host/pmu.h"

static bool is_hardware(const struct attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
	       attr->type == PERF_TYPE_RAW;
}

/* The event's type and config, and nothing else that could be at fault. */
static int try_bare(const struct refusal *r, u32 type, u64 config)
{
	struct perf_call call = perf_dummy_call();

	call.attr.type = type;
	call.attr.config = config;
	call.pid = r->call->pid;
	call.cpu = r->call->cpu;
	call.is_cgroup = r->call->is_cgroup;
	return perf_try(&call);
}

static struct error *no_such_counter(const struct refusal *r)
{
	if (!is_hardware(r->attr) || !try_bare(r, r->attr->type, r->attr->config))
		return NULL;
	if (!try_bare(r, PERF_TYPE_HARDWARE, 0))
		return refusal_because("config", "`perf2json list` shows the events that it has",
				       "this CPU has no counter for type %u, config 0x%llx",
				       r->attr->type, r->attr->config);

	struct error *err = refusal_because(
		"type config",
		"use cpu-clock, or add \"fallback\": \"cpu-clock\" to use it only on such machines",
		"this machine has no hardware counters, as is usual in a virtual machine");

	if (!r->p->event->written.type && !r->attr->type && r->p->event->written.config)
		error_hint(err, "type was left out, so it is 0, PERF_TYPE_HARDWARE: give it; for a "
				"profile, use cpu-clock");
	return err;
}

static struct error *no_such_event(const struct refusal *r)
{
	AUTO_FREE char *pmu = pmu_name(PMU_ROOT, r->attr->type);

	if (r->attr->type == PERF_TYPE_SOFTWARE)
		return refusal_because(
			"config", "`perf2json list` shows the software events",
			"this kernel has no software event %llu; they run from 0 to %d",
			r->attr->config, PERF_COUNT_SW_MAX - 1);
	if (pmu || is_hardware(r->attr))
		return NULL;
	return refusal_because("type",
			       "`perf2json doctor` lists the PMUs; type also takes their names",
			       "no PMU in " PMU_ROOT " has type %u", r->attr->type);
}

static struct error *no_such_tracepoint(const struct refusal *r)
{
	if (r->attr->type != PERF_TYPE_TRACEPOINT ||
	    try_bare(r, PERF_TYPE_TRACEPOINT, r->attr->config) != r->code)
		return NULL;
	if (r->p->event->tracepoint)
		return refusal_because("config",
				       "if its id is from a saved tracefs, save that again",
				       "this kernel cannot open %s, which has id %llu",
				       r->p->event->tracepoint, r->attr->config);
	return refusal_because("config",
			       "ids differ from kernel to kernel, so give the name, as in "
			       "\"sched:sched_switch\"; `perf2json list` shows them",
			       "this kernel has no tracepoint with id %llu", r->attr->config);
}

static struct error *tracepoint_is_special(const struct refusal *r)
{
	const char *name = r->p->event->tracepoint;

	if (!name)
		return NULL;
	if (r->code == EPERM && r->attr->sample_period && refusal_cured(r, "sample_period", 0))
		return refusal_because(
			"sample_period", "count it instead, with \"sample_period\": 0",
			"%s may not be sampled, since a sample's wakeup would fire it again", name);
	if (r->code != EINVAL || strncmp(name, "ftrace:", 7))
		return NULL;
	if (!strcmp(name, "ftrace:function") && refusal_cured(r, "exclude_callchain_user", 1))
		return refusal_because(
			"exclude_callchain_user", "add \"exclude_callchain_user\": true",
			"ftrace:function cannot be sampled with user callchains allowed");
	return refusal_because(
		"config", "use a tracepoint of another system, or a kprobe",
		"%s describes a record of ftrace's own, and is not a tracepoint that "
		"perf can open on this kernel",
		name);
}

static struct error *branches_need_hardware(const struct refusal *r)
{
	if (!refusal_samples(r, PERF_SAMPLE_BRANCH_STACK) ||
	    !refusal_cured(r, "sample_type", r->attr->sample_type & ~PERF_SAMPLE_BRANCH_STACK))
		return NULL;
	return refusal_because(
		"sample_type branch_sample_type",
		"remove PERF_SAMPLE_BRANCH_STACK, or use a hardware event such as cycles",
		"PERF_SAMPLE_BRANCH_STACK needs a PMU that records branches, and that of "
		"type %u does not",
		r->attr->type);
}

static struct error *bad_breakpoint(const struct refusal *r)
{
	u64 address = r->attr->config1, length = r->attr->config2;
	u32 type = r->attr->bp_type;

	if (r->attr->type != PERF_TYPE_BREAKPOINT)
		return NULL;
	if (r->code == ENOSPC)
		return refusal_because(
			"type", "watch fewer places in one run; x86 has four registers",
			"the CPU's debug registers are all taken, so there is none for "
			"0x%llx",
			address);
	if (!type || type > HW_BREAKPOINT_X)
		return refusal_because("bp_type", "use W, RW or X",
				       "bp_type is %u, and must ask for either data or execution",
				       type);
	if (type == HW_BREAKPOINT_R &&
	    refusal_cured(r, "bp_type", HW_BREAKPOINT_R | HW_BREAKPOINT_W))
		return refusal_because("bp_type", "use RW", "%s cannot break on reads alone",
				       arch_host()->name);
	if (type == HW_BREAKPOINT_X)
		return length == sizeof(long)
			       ? NULL
			       : refusal_because("bp_len", "make it the size of a long",
						 "bp_len is %llu, and for execution must be %zu",
						 length, sizeof(long));
	if (!length || length > 8 || length & (length - 1))
		return refusal_because("bp_len", "use 1, 2, 4 or 8",
				       "a breakpoint cannot watch %llu bytes", length);
	if (address % length)
		return refusal_because("bp_addr bp_len", "align the address, or watch fewer bytes",
				       "bp_addr 0x%llx is not a multiple of bp_len %llu", address,
				       length);
	if (address & BIT(63) && refusal_has(r, ATTR_EXCLUDE_KERNEL))
		return refusal_because("bp_addr exclude_kernel", "remove exclude_kernel, as root",
				       "bp_addr 0x%llx is in the kernel, which is excluded",
				       address);
	return NULL;
}

static struct error *bad_uprobe(const struct refusal *r)
{
	const char *path = r->call->probe_text;
	struct stat file;

	if (r->p->event->probe != PROBE_USER)
		return NULL;
	if (!path)
		return refusal_because("uprobe_path", "give uprobe_path as a string",
				       "a uprobe needs a file, and config1 is 0x%llx",
				       r->attr->config1);
	if (stat(path, &file))
		return refusal_because("uprobe_path", "give the full path of a program or library",
				       "there is no file %s to probe", path);
	if (!S_ISREG(file.st_mode))
		return refusal_because("uprobe_path", "give the full path of a program or library",
				       "%s is not a regular file", path);
	if (r->attr->config2 >= (u64)file.st_size)
		return refusal_because("probe_offset config2",
				       "give an offset in the file, not an address; "
				       "uprobe:PATH:SYMBOL works it out",
				       "probe_offset 0x%llx lies past the 0x%llx bytes of %s",
				       r->attr->config2, (u64)file.st_size, path);
	if (r->code != 524 && r->code != ENOEXEC)
		return NULL;
	return refusal_because("probe_offset", "probe another instruction",
			       "the kernel cannot probe the instruction at 0x%llx in %s",
			       r->attr->config2, path);
}

static struct error *bad_kprobe(const struct refusal *r)
{
	const char *function = r->call->probe_text ? r->call->probe_text : "";

	if (r->p->event->probe != PROBE_KERNEL)
		return NULL;
	if (r->code == EILSEQ)
		return refusal_because("probe_offset", "take the offset from a disassembly",
				       "%s+0x%llx is not the start of an instruction", function,
				       r->attr->config2);

	struct perf_call bare = *r->call;

	bare.attr = (struct attr){ r->attr->type, ATTR_SIZE, r->attr->config,
				   .flags = ATTR_DISABLED, .config2 = r->attr->config2 };
	bare.group_fd = -1;
	if (!perf_try(&bare))
		return NULL;
	return refusal_because("kprobe_func", "choose a function that /proc/kallsyms lists once",
			       "the kernel cannot probe %s+0x%llx: %s", function, r->attr->config2,
			       r->code == ENOENT ? "there is no such function"
			       : r->code == EADDRNOTAVAIL
				       ? "several functions have that name"
				       : "it is unknown, or barred from probing");
}

static struct error *pmu_only_counts(const struct refusal *r)
{
	AUTO_FREE char *pmu =
		r->attr->type < PERF_TYPE_MAX ? NULL : pmu_name(PMU_ROOT, r->attr->type);
	AUTO_NUMBERS struct numbers cpus = { 0 };

	if (!pmu)
		return NULL;
	pmu_cpus(PMU_ROOT, pmu, &cpus);
	if (cpus.count && r->call->pid != -1)
		return refusal_because(
			"pid", "add --all",
			"the %s PMU serves several CPUs at once, so it cannot follow a task", pmu);
	if (r->attr->sample_period && refusal_cured(r, "sample_period", 0))
		return refusal_because(
			refusal_has(r, ATTR_FREQ) ? "sample_freq" : "sample_period",
			"remove the period to count it, or read it in a group whose leader samples",
			"the %s PMU has no interrupt, so it can count but not sample", pmu);
	return NULL;
}

static struct error *pmu_cannot_exclude(const struct refusal *r)
{
	const u64 modes = ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV;
	AUTO_FREE char *pmu = pmu_name(PMU_ROOT, r->attr->type);

	if (!pmu || !refusal_has(r, modes) || !refusal_cured(r, "flags", r->attr->flags & ~modes))
		return NULL;
	return refusal_because(refusal_has(r, ATTR_EXCLUDE_KERNEL) ? "exclude_kernel"
			       : refusal_has(r, ATTR_EXCLUDE_USER) ? "exclude_user"
								   : "exclude_hv",
			       "remove the exclusions, and any :u or :k; that may take root",
			       "the %s PMU cannot tell one CPU mode from another", pmu);
}

const struct rule pmu_rules[] = {
	{ ENOENT, no_such_counter },
	{ EOPNOTSUPP, no_such_counter },
	{ ENODEV, no_such_counter },
	{ ENOENT, no_such_event },
	{ 0, tracepoint_is_special },
	{ EINVAL, no_such_tracepoint },
	{ ENOENT, no_such_tracepoint },
	{ EOPNOTSUPP, branches_need_hardware },
	{ 0, bad_breakpoint },
	{ 0, bad_uprobe },
	{ 0, bad_kprobe },
	{ EINVAL, pmu_only_counts },
	{ EOPNOTSUPP, pmu_only_counts },
	{ EINVAL, pmu_cannot_exclude },
	{ 0 },
};
