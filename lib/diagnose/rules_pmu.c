/* Refusals by the PMU that the attr's type selects. */
#include <errno.h>
#include <string.h>

#include "lib/diagnose/diagnose.h"
#include "lib/diagnose/refusal.h"
#include "lib/host/pmu.h"

static bool is_hardware(const struct attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
	       attr->type == PERF_TYPE_RAW;
}

/* Opens an attr that has only @type and @config on the refused target. Returns 0 or the errno. */
static int try_bare(const struct refusal *r, u32 type, u64 config)
{
	struct perf_call call = perf_dummy_call();

	call.attr.type = type;
	call.attr.config = config;
	call.pid = r->call->pid;
	call.cpu = r->call->cpu;
	call.is_cgroup = r->call->is_cgroup;
	return diagnose_try_counter(&call);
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
	{ EINVAL, pmu_only_counts },
	{ EOPNOTSUPP, pmu_only_counts },
	{ EINVAL, pmu_cannot_exclude },
	{ 0 },
};
