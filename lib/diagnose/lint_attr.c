/* Warnings for fields of one attr that cancel, need or cut off one another. */
#include <string.h>

#include "lib/abi/fields.h"
#include "lib/diagnose/lint_rule.h"
#include "lib/diagnose/sample_size.h"

/* Whether each hit of the tracepoint adds a number of nanoseconds to the count, in place of 1. */
static bool counts_time(const struct lint_subject *s)
{
	static const char *const names[] = { "runtime", "wait", "sleep", "iowait", "blocked" };

	for (size_t i = 0; lint_is_tracepoint(s, "sched:sched_stat_*") && i < ARRAY_SIZE(names);
	     i++)
		if (!strcmp(strrchr(s->event->tracepoint, '_') + 1, names[i]))
			return true;
	return false;
}

static bool has_fixed_period(const struct attr *attr)
{
	return attr_samples(attr) && !(attr->flags & ATTR_FREQ);
}

static struct error *period_is_cancelled(const struct lint_subject *s)
{
	const struct attr *attr = s->attr;
	bool by_software = attr->type == PERF_TYPE_TRACEPOINT ||
			   attr->type == PERF_TYPE_BREAKPOINT || s->event->probe ||
			   (attr->type == PERF_TYPE_SOFTWARE && !attr_is_clock(attr));

	if (!by_software || !has_fixed_period(attr) || attr->sample_period == 1 ||
	    !(attr->sample_type & PERF_SAMPLE_PERIOD))
		return NULL;
	return error_field(
		LINT_WARNING("sample_type", "remove PERF_SAMPLE_PERIOD from sample_type",
			     "with PERF_SAMPLE_PERIOD in sample_type, the kernel ignores "
			     "sample_period %llu and samples every hit",
			     attr->sample_period),
		"sample_period");
}

static struct error *floods_without_period(const struct lint_subject *s)
{
	if (!counts_time(s) || !has_fixed_period(s->attr) || s->attr->sample_period >= 100000 ||
	    s->attr->sample_type & PERF_SAMPLE_PERIOD)
		return NULL;
	return LINT_WARNING(
		"sample_type", "add PERF_SAMPLE_PERIOD to sample_type, for one sample per hit",
		"this tracepoint counts nanoseconds, so without PERF_SAMPLE_PERIOD each hit "
		"floods the ring with copies until the kernel throttles it");
}

static struct error *has_no_period(const struct lint_subject *s)
{
	u64 only_in_samples = s->attr->sample_type & ~PERF_SAMPLE_TRAILER;

	if (!attr_counts(s->attr) || !s->attr->sample_type || !s->event->written.sample_type ||
	    (attr_writes_records(s->attr) && !only_in_samples))
		return NULL;
	return error_field(
		LINT_WARNING("sample_period",
			     "add \"sample_period\": 1 or a sample_freq, or remove sample_type",
			     "sample_type is set but the period is 0, so the event only counts"),
		"sample_type");
}

static struct error *mmap2_is_alone(const struct lint_subject *s)
{
	if ((s->attr->flags & (ATTR_MMAP | ATTR_MMAP2 | ATTR_MMAP_DATA)) != ATTR_MMAP2)
		return NULL;
	return error_field(
		LINT_WARNING("mmap2", "add \"mmap\": true; the records will still be MMAP2",
			     "mmap2 without mmap gives no records, unless some unrelated event "
			     "on this machine has mmap"),
		"mmap");
}

static struct error *comm_exec_is_alone(const struct lint_subject *s)
{
	if ((s->attr->flags & (ATTR_COMM | ATTR_COMM_EXEC)) != ATTR_COMM_EXEC)
		return NULL;
	return LINT_WARNING("comm_exec", "add \"comm\": true",
			    "comm_exec without comm gives no records");
}

static struct error *cookie_is_never_resolved(const struct lint_subject *s)
{
	if ((s->p->attr.flags & (ATTR_DEFER_CALLCHAIN | ATTR_DEFER_OUTPUT)) != ATTR_DEFER_CALLCHAIN)
		return NULL;
	return LINT_WARNING(
		"defer_callchain", "add \"defer_output\": true",
		"defer_callchain without defer_output puts a cookie in place of the user "
		"frames, and never reports them");
}

static struct error *payload_is_left_out(const struct lint_subject *s)
{
	if (s->attr->type != PERF_TYPE_TRACEPOINT || !attr_samples(s->attr) ||
	    s->attr->sample_type & PERF_SAMPLE_RAW)
		return NULL;
	return LINT_WARNING("sample_type", "add PERF_SAMPLE_RAW to sample_type",
			    "without PERF_SAMPLE_RAW, the samples lack the tracepoint's fields");
}

static struct error *size_cuts_a_field(const struct lint_subject *s)
{
	for (const struct attr_field *f = attr_fields; f < attr_fields + attr_field_count; f++)
		if (attr_field_in_view(f, s->attr) && attr_field_get(f, s->attr) &&
		    !attr_field_in_size(f, s->attr))
			return error_field(
				LINT_WARNING(f->name, "remove size, or raise it",
					     "size %u ends before %s, so the kernel takes it as 0",
					     s->attr->size, f->name),
				"size");
	return NULL;
}

static struct error *setting_is_unused(const struct lint_subject *s)
{
	static const struct {
		const char *field;
		u64 bit;
	} pairs[] = {
		{ "sample_regs_user", PERF_SAMPLE_REGS_USER },
		{ "sample_regs_intr", PERF_SAMPLE_REGS_INTR },
		{ "sample_stack_user", PERF_SAMPLE_STACK_USER },
	};

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		const struct attr_field *field = attr_field_find(pairs[i].field);
		const char *bit = names_name(&sample_names, pairs[i].bit);
		bool set = attr_field_get(field, s->attr),
		     sampled = s->attr->sample_type & pairs[i].bit;

		if (set != sampled && (sampled || attr_field_get(field, &s->event->written)))
			return LINT_WARNING(
				field->name, "give both",
				"%s and %s in sample_type do nothing without each other",
				field->name, bit);
	}
	return NULL;
}

static struct error *everything_is_excluded(const struct lint_subject *s)
{
	const u64 both = ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV;

	if ((s->attr->flags & both) != (both & ~ATTR_EXCLUDE_HV) || !attr_samples(s->attr))
		return NULL;
	return LINT_WARNING("exclude_user", "remove one of them",
			    "exclude_user with exclude_kernel leaves no mode to sample");
}

static struct error *is_live_anyway(const struct lint_subject *s)
{
	if (!s->event->stays_disabled || s->p->attr.flags & ATTR_DISABLED)
		return NULL;
	return LINT_WARNING(
		"disabled", "write \"disabled\": true",
		"\"enable\": false only leaves the event as it was opened, and it is not disabled");
}

static struct error *sample_can_overflow(const struct lint_subject *s)
{
	struct sample_size size = sample_size_of(s->p, s->limits);
	u64 room = sample_size_stack_room(size);
	u64 stack =
		s->p->attr.sample_type & PERF_SAMPLE_STACK_USER ? s->p->attr.sample_stack_user : 0;

	if (!attr_samples(s->attr))
		return NULL;
	if (size.before_stack + size.after_stack > SAMPLE_SIZE_MAX)
		return LINT_WARNING("sample_max_stack", "write \"sample_max_stack\": 1024",
				    "with a deep callchain a sample can have %llu bytes, which "
				    "overflows the 16-bit size of a record and corrupts the ring",
				    size.before_stack + size.after_stack);
	if (!size.after_stack || stack <= room)
		return NULL;

	AUTO_FREE char *fix = mem_printf("lower sample_stack_user to %llu", room);

	return LINT_WARNING(
		"sample_stack_user", fix,
		"the kernel leaves no room for the %llu bytes that follow a user stack of %llu, so "
		"a sample can overflow the 16-bit size of a record and corrupt the ring",
		size.after_stack, stack);
}

lint_rule *const lint_attr_rules[] = {
	period_is_cancelled,
	floods_without_period,
	has_no_period,
	mmap2_is_alone,
	comm_exec_is_alone,
	cookie_is_never_resolved,
	payload_is_left_out,
	size_cuts_a_field,
	setting_is_unused,
	everything_is_excluded,
	is_live_anyway,
	sample_can_overflow,
	NULL,
};
