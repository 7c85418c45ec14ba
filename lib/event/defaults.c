#include "lib/event/defaults.h"

void defaults_sample_each(struct event *event, u64 sample_type)
{
	event->attr.sample_period = 1;
	event->attr.sample_type =
		PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | sample_type;
}

void defaults_count_only(struct event *event)
{
	struct attr *attr = &event->attr;

	attr->sample_period = 0;
	attr->sample_type &= PERF_SAMPLE_TIME; /* for each count's line */
	attr->sample_regs_user = attr->sample_regs_intr = 0;
	attr->flags &= ~ATTR_FREQ;
}

void defaults_set(struct event *event)
{
	struct attr *attr = &event->attr;

	if (attr->type == PERF_TYPE_TRACEPOINT) {
		defaults_sample_each(event, PERF_SAMPLE_RAW | PERF_SAMPLE_PERIOD);
	} else if (attr_is_dummy(attr)) {
		defaults_sample_each(event, 0);
		attr->sample_period = 0;
		attr->flags |= ATTR_MMAP | ATTR_MMAP2 | ATTR_COMM | ATTR_COMM_EXEC | ATTR_TASK |
			       ATTR_SAMPLE_ID_ALL;
	} else if (attr->type != PERF_TYPE_SOFTWARE || attr_is_clock(attr)) {
		defaults_sample_each(event, PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD);
		attr->sample_period = EVENT_DEFAULT_FREQUENCY;
		attr->flags |= ATTR_FREQ;
	} else {
		bool faults = attr->config == PERF_COUNT_SW_PAGE_FAULTS ||
			      (attr->config >= PERF_COUNT_SW_PAGE_FAULTS_MIN &&
			       attr->config <= PERF_COUNT_SW_EMULATION_FAULTS);

		defaults_sample_each(event, PERF_SAMPLE_IP | (faults ? PERF_SAMPLE_ADDR : 0));
	}
}
