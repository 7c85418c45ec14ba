#include "lib/diagnose/diagnose.h"

#include <errno.h>
#include <string.h>

#include "lib/abi/arch.h"
#include "lib/abi/fields.h"
#include "lib/diagnose/filter_refusal.h"
#include "lib/diagnose/refusal.h"
#include "lib/host/procfs.h"

struct error *refusal_because(const char *fields, const char *fix, const char *format, ...)
{
	AUTO_FREE char *copy = mem_strdup(fields);
	AUTO_FREE char *cause = MEM_FORMAT_ARGS(format);

	struct error *err = error_hint(error_new(ERROR_SYSTEM, "%s", cause), "%s", fix);

	for (char *rest = *copy ? copy : NULL; rest;)
		error_field(err, strsep(&rest, " "));
	return err;
}

/* Arm's driver does not check whether a disabled member fits, so only a leader is disabled. */
int refusal_retry(const struct perf_call *call)
{
	struct perf_call copy = *call;

	if (call->group_fd < 0)
		copy.attr.flags |= ATTR_DISABLED;
	return perf_try(&copy);
}

int diagnose_try_counter(const struct perf_call *call)
{
	struct perf_call on_host = *call;
	int code = perf_try(call);

	on_host.attr.flags |= ATTR_EXCLUDE_GUEST;
	return code == EOPNOTSUPP ? perf_try(&on_host) : code;
}

static int retry(const struct refusal *r, const struct attr_field *field, u64 value)
{
	struct perf_call call = *r->call;

	attr_field_set(field, &call.attr, value);
	return refusal_retry(&call);
}

bool refusal_cured(const struct refusal *r, const char *field, u64 value)
{
	return retry(r, attr_field_find(field), value) != r->code;
}

/* The one bit of a mask without which the event opens, or null. */
static char *find_culprit_bit(const struct refusal *r, const struct attr_field *field, u64 mask)
{
	for (u64 bits = mask; bits; bits &= bits - 1) {
		unsigned int bit = __builtin_ctzll(bits);
		const char *name = field->names ? names_name(field->names, BIT(bit))
						: arch_reg_name(arch_host(), bit);

		if (!retry(r, field, mask & ~BIT(bit)))
			return name ? mem_strdup(name) : mem_printf("bit %u", bit);
	}
	return NULL;
}

static struct error *blame_field(const struct refusal *r, const struct attr_field *field)
{
	u64 value = attr_field_get(field, r->attr);
	bool is_mask = field->kind == ATTR_MASK || field->kind == ATTR_REGS;
	AUTO_FREE char *bit = is_mask ? find_culprit_bit(r, field, value) : NULL;

	if (!bit && retry(r, field, 0))
		return NULL;

	AUTO_FREE char *what = bit ? mem_printf("%s in %s", bit, field->name)
			       : field->kind == ATTR_BIT
				       ? mem_strdup(field->name)
				       : mem_printf("%s %llu", field->name, value);
	AUTO_FREE char *fix = mem_printf("remove %s", what);

	if (attr_field_get(field, &r->p->event->attr) != value && !is_mask)
		mem_append(&fix, ", which perf2json added, by passing --exact");
	else if (field->since)
		mem_append(&fix, "; the field came with Linux %s", field->since);
	return refusal_because(field->name, fix,
			       "this kernel refuses %s for this event, which opens without it",
			       what);
}

/* No rule knows the cause, so the open is tried again without one field at a time. */
static struct error *find_culprit(const struct refusal *r)
{
	struct error *err = NULL;

	/* Backwards, as a later field tends to be the more particular; type and config stay. */
	for (const struct attr_field *f = attr_fields + attr_field_count - 1;
	     !err && f->kind != ATTR_CONFIG; f--)
		if (attr_field_in_view(f, r->attr) && attr_field_get(f, r->attr))
			err = blame_field(r, f);
	if (err)
		return err;

	struct perf_call alone = *r->call;

	alone.group_fd = -1;
	if (r->call->group_fd >= 0 && !perf_try(&alone))
		return refusal_because("group", "take it out of the group",
				       "the event opens alone, but not in the group of %s",
				       event_title(r->p->leader->event));
	return refusal_because(
		"type config", "check type and config; the kernel's log (dmesg) may say more",
		"%s, for a reason that perf2json does not know: no one field's removal "
		"makes type %u, config 0x%llx open",
		strerror(r->code), r->attr->type, r->attr->config);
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
	return finish(p->event, err ? err : find_culprit(&r), STAGE_OPEN, code);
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

struct error *diagnose_filter(const struct event *event, int code)
{
	AUTO_FREE char *translated = filter_translate(event->filter, event->format);

	return diagnose_set_filter(event, event->filter, translated ?: event->filter, code);
}

struct error *diagnose_set_filter(const struct event *event, const char *written, const char *sent,
				  int code)
{
	return finish(event, filter_explain(event, written, sent, code), STAGE_FILTER, code);
}
