#include "lib/diagnose/diagnose.h"

#include <errno.h>
#include <string.h>

#include "lib/diagnose/atlas.h"
#include "lib/diagnose/filter_refusal.h"
#include "lib/host/procfs.h"

int diagnose_try_counter(const struct perf_call *call)
{
	struct perf_call on_host = *call;
	int code = perf_try(call);

	on_host.attr.flags |= ATTR_EXCLUDE_GUEST;
	return code == EOPNOTSUPP ? perf_try(&on_host) : code;
}

struct error *diagnose_blame(const struct event *event, struct error *err)
{
	if (event->title && event->where)
		error_context(err, "the one at %s", event->where);
	return event_blame(event, err);
}

static struct error *finish(const struct event *event, struct error *err, enum error_stage stage,
			    int code)
{
	error_set_errno(err, code);
	return diagnose_blame(event, error_stage(err, stage));
}

struct error *diagnose_open(const struct planned *p, const struct perf_call *call, int code)
{
	const struct rule *const tables[] = { attr_rules, access_rules, counter_rules, probe_rules,
					      pmu_rules };
	struct limits limits;
	struct refusal r = { p, call, &call->attr, code, &limits };
	struct error *err = NULL;

	limits_read(PROCFS, &limits);
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		for (const struct rule *rule = tables[i]; !err && rule->explain; rule++)
			if (!rule->code || rule->code == code)
				err = rule->explain(&r);
	if (!err)
		err = refusal_find_culprit(&r);

	AUTO_FREE char *advice = atlas_advice(&r);

	if (advice)
		mem_append(&err->hint, "; %s", advice);
	return finish(p->event, err, STAGE_OPEN, code);
}

static struct error *over_budget(size_t rings, u64 pages)
{
	struct limits limits;

	limits_read(PROCFS, &limits);

	u64 kib = limits.page_size / 1024, budget = limits_ring_budget(&limits);
	u64 need = rings * (pages + 1), fitting = pages / 2;
	AUTO_FREE char *fix = mem_strdup("");

	while (fitting && rings * (fitting + 1) > budget)
		fitting /= 2;
	if (fitting)
		mem_append(&fix, "pass --pages %llu or leave it out, or ", fitting);
	mem_append(&fix, "raise ulimit -l or kernel.perf_event_mlock_kb");
	return refusal_because(
		"pages", fix,
		"%zu rings of %llu pages and a header need %llu KiB of locked memory, "
		"and the budget%s is %llu KiB: perf_event_mlock_kb (%lld) for each of "
		"%llu CPUs, plus ulimit -l (%llu)",
		rings, pages, need * kib,
		need <= budget ? ", which this user's other processes share," : "", budget * kib,
		limits.mlock_kb, limits.online_cpus, limits.memlock / 1024);
}

struct error *diagnose_mmap(const struct planned *p, const struct slot *slot, int code,
			    size_t rings, u64 pages)
{
	struct error *err;

	if (code == EINVAL && p->attr.flags & ATTR_INHERIT && slot->cpu < 0)
		err = refusal_because(
			"inherit",
			"drop --exact, so that perf2json opens one fd per CPU; or give "
			"the CPUs with --cpu, or write \"inherit\": false",
			"the kernel will not map an event that has inherit and cpu -1, "
			"as children on several CPUs would write to one ring at once");
	else if (code == EPERM)
		err = over_budget(rings, pages);
	else
		err = refusal_because(
			"pages",
			code == EMFILE ? "raise ulimit -n" : "lower --pages, or raise ulimit -v",
			"cannot have %zu rings of %llu pages: %s", rings, pages, strerror(code));
	return finish(p->event, err, STAGE_MMAP, code);
}

struct error *diagnose_mmap_aux(const struct event *event, int code, u64 pages)
{
	const char *fix = "try another --aux-pages; some PMUs need two pages or more";

	if (code == EPERM)
		fix = "lower --aux-pages or --pages, or raise ulimit -l or "
		      "kernel.perf_event_mlock_kb";
	return finish(event,
		      refusal_because("aux_pages", fix, "cannot have AUX areas of %llu pages: %s",
				      pages, strerror(code)),
		      STAGE_MMAP, code);
}

struct error *diagnose_taken_filter(const struct event *event)
{
	struct error *err = filter_find_misread(event);

	return err ? diagnose_blame(event, error_stage(err, STAGE_FILTER)) : NULL;
}

struct error *diagnose_filter(const struct event *event, int code)
{
	return diagnose_set_filter(event, event->filter, event->filter, code);
}

struct error *diagnose_set_filter(const struct event *event, const char *written, const char *sent,
				  int code)
{
	return finish(event, filter_explain(event, written, sent, code), STAGE_FILTER, code);
}
