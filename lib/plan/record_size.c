#include "lib/plan/record_size.h"

/* The deepest branch record of any PMU, at three words and a counter word for each entry. */
#define BRANCH_STACK_MAX (64 * 32)
#define CALLCHAIN_MARKERS_MAX 8

static u64 payload_size(const struct trace_format *format)
{
	u64 size = 0;

	for (size_t i = 0; format && i < format->field_count; i++)
		size = max_u64(size, (u64)format->fields[i].offset + format->fields[i].size);
	return size;
}

u64 plan_largest_record(const struct planned *p, u64 max_stack)
{
	const struct attr *attr = &p->attr;
	u64 depth = attr->sample_max_stack ? attr->sample_max_stack : max_stack;
	u64 members = attr->read_format & PERF_FORMAT_GROUP ? p->leader->group_size : 1;
	const struct {
		u64 bit, size;
	} parts[] = {
		{ PERF_SAMPLE_READ, 24 * members },
		{ PERF_SAMPLE_CALLCHAIN, 8 * (depth + CALLCHAIN_MARKERS_MAX) },
		{ PERF_SAMPLE_RAW, payload_size(p->event->format) },
		{ PERF_SAMPLE_BRANCH_STACK, BRANCH_STACK_MAX },
		{ PERF_SAMPLE_REGS_USER, 8ULL * __builtin_popcountll(attr->sample_regs_user) },
		{ PERF_SAMPLE_STACK_USER, attr->sample_stack_user },
		{ PERF_SAMPLE_REGS_INTR, 8ULL * __builtin_popcountll(attr->sample_regs_intr) },
		{ PERF_SAMPLE_AUX, attr->aux_sample_size },
	};
	u64 size = RECORD_FIXED_SIZE_MAX;

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		size += attr->sample_type & parts[i].bit ? parts[i].size : 0;
	return size;
}
