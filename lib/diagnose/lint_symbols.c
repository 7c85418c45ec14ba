/* Warnings for samples that --symbols will not be able to name. */
#include "lib/diagnose/lint_rule.h"

static struct error *symbols_lack_addresses(const struct lint_subject *s)
{
	if (!s->facts->symbols || !attr_samples(s->attr) || s->attr->type == PERF_TYPE_TRACEPOINT ||
	    s->attr->sample_type & (PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN))
		return NULL;
	return LINT_WARNING("sample_type",
			    "add PERF_SAMPLE_IP or PERF_SAMPLE_CALLCHAIN to sample_type",
			    "the samples have no address for --symbols to name");
}

static struct error *symbols_lack_mappings(const struct lint_subject *s)
{
	if (!s->facts->symbols || !attr_samples(s->attr))
		return NULL;
	if (s->attr->flags & ATTR_WRITE_BACKWARD)
		return LINT_WARNING(
			"write_backward", "remove write_backward, or go by the addresses",
			"--symbols names a dump by the mappings at the time of the dump, which "
			"are wrong for a process that has called exec or exited since");
	plan_for_each(other, s->plan)
		if (other->attr.flags & ATTR_MMAP && s->p->attr.sample_type & PERF_SAMPLE_TID)
			return NULL;
	return LINT_WARNING(
		"sample_type", "drop --exact; or sample TID, and add a dummy event",
		"under --exact nothing follows the mappings, so most names will be null");
}

lint_rule *const lint_symbols_rules[] = {
	symbols_lack_addresses,
	symbols_lack_mappings,
	NULL,
};
