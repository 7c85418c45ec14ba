#include "lib/diagnose/sample_size.h"

/* The kernel's own bounds. */
enum {
	PAYLOAD_BYTES_MAX = 8192,
	CALLCHAIN_MARKERS_MAX = 8,
	BRANCHES_MAX = 64,
};

#define ONE_WORD_FIELDS \
	(PERF_SAMPLE_TRAILER | PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD | \
	 PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_DATA_SRC | \
	 PERF_SAMPLE_TRANSACTION | PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP | \
	 PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE)

static u64 count_bits(u64 mask)
{
	return __builtin_popcountll(mask);
}

static u64 read_words(const struct planned *p)
{
	u64 format = p->attr.read_format;
	u64 each = 1 + count_bits(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
	u64 times = count_bits(format &
			       (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));

	return times + (format & PERF_FORMAT_GROUP ? 1 + each * p->leader->group_size : each);
}

struct sample_size sample_size_of(const struct planned *p, const struct limits *limits)
{
	const struct attr *attr = &p->attr;
	u64 type = attr->sample_type;
	u64 before = 1 + count_bits(type & ONE_WORD_FIELDS), after = 0;

	if (type & PERF_SAMPLE_READ)
		before += read_words(p);
	if (type & PERF_SAMPLE_CALLCHAIN)
		before += 1 + CALLCHAIN_MARKERS_MAX + (attr->sample_max_stack ?: limits->max_stack);
	if (type & PERF_SAMPLE_RAW)
		before += 1 + (attr->type == PERF_TYPE_SOFTWARE ? 0 : PAYLOAD_BYTES_MAX / 8);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		before += 2 + 4 * BRANCHES_MAX;
	if (type & PERF_SAMPLE_REGS_USER)
		before += 1 + count_bits(attr->sample_regs_user);
	if (type & PERF_SAMPLE_STACK_USER)
		before += 2;
	if (type & PERF_SAMPLE_REGS_INTR)
		after += 1 + count_bits(attr->sample_regs_intr);
	if (type & PERF_SAMPLE_AUX)
		after += 1;
	return (struct sample_size){ 8 * before, 8 * after };
}
