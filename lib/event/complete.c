#include "lib/event/complete.h"

#include <string.h>

#include "lib/abi/generic.h"
#include "lib/host/perf_call.h"
#include "lib/host/pmu.h"

static enum probe_kind probe_kind_of(const char *pmu_root, u32 type)
{
	u32 known;

	if (type < PERF_TYPE_MAX)
		return PROBE_NONE;
	if (pmu_type(pmu_root, "uprobe", &known) && known == type)
		return PROBE_USER;
	return pmu_type(pmu_root, "kprobe", &known) && known == type ? PROBE_KERNEL : PROBE_NONE;
}

void complete_defaults(struct event *event, const struct name_sources *sources)
{
	if (target_is_task(event->target) && !probe_kind_of(sources->pmu_root, event->attr.type))
		event->attr.flags |= ATTR_INHERIT;
}

/* With PERIOD in its samples, a tracepoint ignores its period and samples every hit. */
static void keep_long_period(struct event *event)
{
	struct attr *attr = &event->attr;

	if (attr->type == PERF_TYPE_TRACEPOINT && attr->sample_period > 1 &&
	    !(attr->flags & ATTR_FREQ) && !event->written.sample_type)
		attr->sample_type &= ~PERF_SAMPLE_PERIOD;
}

static void exclude_hidden_kernel(struct event *event, struct warnings *warnings)
{
	u64 flags = ATTR_EXCLUDE_KERNEL;

	if (event->attr.sample_type & PERF_SAMPLE_CALLCHAIN)
		flags |= ATTR_EXCLUDE_CALLCHAIN_KERNEL;
	flags &= ~event->attr.flags & ~event->written.flags;
	if (!flags || !target_is_task(event->target) || event->probe || perf_may_see_kernel())
		return;
	event->attr.flags |= flags;
	if (!(flags & ATTR_EXCLUDE_KERNEL))
		return;

	struct error *warning = warnings_add(
		warnings, "exclude_kernel is set, because this user may not see the kernel");

	error_hint(warning, "write \"exclude_kernel\": true or add :u to the name to accept that; "
			    "`perf2json doctor` says how to get more");
	error_field(error_event(warning, event->name), "exclude_kernel");
}

static struct error *load_format(struct event *event, struct tracefs *tracefs)
{
	AUTO_FREE char *system = mem_strndup(event->tracepoint, strcspn(event->tracepoint, ":"));
	AUTO_FREE char *text = NULL;
	struct error *err = tracefs_format(tracefs, event->tracepoint, &text);

	return err ? err : trace_format_parse(system, text, arch_host(), &event->format);
}

/* An id works without tracefs, so whatever goes wrong here costs only the names. */
static void describe_tracepoint(struct event *event, struct tracefs *tracefs,
				struct warnings *warnings)
{
	const char *name = NULL;
	AUTO_ERROR struct error *err =
		event->tracepoint ? NULL : tracefs_name(tracefs, event->attr.config, &name);

	if (name)
		event->tracepoint = mem_strdup(name);
	if (event->tracepoint)
		err = load_format(event, tracefs);
	if (!err || !(event->attr.sample_type & PERF_SAMPLE_RAW))
		return;
	error_context(err, "the payloads of tracepoint %llu are printed as bytes",
		      event->attr.config);
	warnings_put(warnings, error_field(TAKE(err), "config"));
}

static char *name_from_attr(const struct event *event, const char *pmu)
{
	if (event->tracepoint)
		return mem_strdup(event->tracepoint);
	if (event->probe && event->probe_text)
		return mem_printf("%c%sprobe:%s%c0x%llx", event->probe == PROBE_USER ? 'u' : 'k',
				  event->attr.config & 1 ? "ret" : "", event->probe_text,
				  event->probe == PROBE_USER ? ':' : '+', event->attr.config2);
	return generic_name(&event->attr, pmu);
}

/* A PMU that several CPUs share would count everything once for each of them. */
static void narrow_to_pmu_cpus(struct event *event, const char *pmu, const struct completion *c)
{
	AUTO_NUMBERS struct numbers cpus = { 0 };

	if (event->target->kind != TARGET_ALL || event->target->cpus.count)
		return;
	pmu_cpus(c->sources->pmu_root, pmu, &cpus);
	if (!cpus.count)
		return;
	event->target = targets_add(c->targets);
	event->target->kind = TARGET_ALL;
	numbers_copy(&event->target->cpus, &cpus);
}

static struct error *refuse_inherited_probe(const struct event *event)
{
	struct error *err = error_new(
		ERROR_REQUEST, "inherit on a probe makes the target's fork and pthread_create fail "
			       "with EFAULT, as the kernel reads the probe's name again from the "
			       "target's memory");

	error_hint(err, "remove inherit; to cover new threads and children, probe with --all or in "
			"a --cgroup; --exact tries it anyway");
	return error_event(error_field(err, "inherit"), event->name);
}

struct error *complete_event(struct event *event, const struct completion *c,
			     struct warnings *warnings)
{
	const struct attr *attr = &event->attr;
	AUTO_FREE char *pmu = attr->type >= PERF_TYPE_MAX || !c->named
				      ? pmu_name(c->sources->pmu_root, attr->type)
				      : NULL;

	event->probe = pmu ? probe_kind_of(c->sources->pmu_root, attr->type) : PROBE_NONE;
	if (attr->type == PERF_TYPE_TRACEPOINT)
		describe_tracepoint(event, c->sources->tracefs, warnings);
	if (!event->name)
		event->name = name_from_attr(event, pmu);
	if (pmu && !event->group)
		narrow_to_pmu_cpus(event, pmu, c);
	if (c->named) {
		keep_long_period(event);
		exclude_hidden_kernel(event, warnings);
	}
	if (event->probe && attr->flags & ATTR_INHERIT && target_is_task(event->target) &&
	    !c->exact)
		return refuse_inherited_probe(event);
	return NULL;
}
