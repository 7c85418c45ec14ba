/* The PMU "mock_uncore": one free-running count of the hits on all CPUs, with no interrupt. */
#include <linux/module.h>

#include "mock.h"

static atomic64_t hits;

void uncore_hit(void)
{
	atomic64_inc(&hits);
}

static int uncore_init(struct perf_event *event)
{
	if (event->attr.type != uncore_pmu.type)
		return -ENOENT;
	return event->attr.config || event->cpu < 0 ? -EINVAL : 0;
}

static void uncore_read(struct perf_event *event)
{
	s64 now = atomic64_read(&hits);

	local64_add(now - local64_xchg(&event->hw.prev_count, now), &event->count);
}

static void uncore_start(struct perf_event *event, int flags)
{
	local64_set(&event->hw.prev_count, atomic64_read(&hits));
}

static void uncore_stop(struct perf_event *event, int flags)
{
	uncore_read(event);
}

static int uncore_add(struct perf_event *event, int flags)
{
	uncore_start(event, flags);
	return 0;
}

MOCK_TERM(event, "config:0-7");
MOCK_EVENT(hits, "event=0");

static struct attribute *terms[] = { &term_event.attr.attr, NULL };
static struct attribute *events[] = { &event_hits.attr.attr, NULL };
static const struct attribute_group format_folder = { .name = "format", .attrs = terms };
static const struct attribute_group events_folder = { .name = "events", .attrs = events };
static const struct attribute_group *folders[] = { &format_folder, &events_folder, NULL };

struct pmu uncore_pmu = {
	.module = THIS_MODULE,
	.attr_groups = folders,
	.task_ctx_nr = perf_invalid_context,
	.scope = PERF_PMU_SCOPE_SYS_WIDE,
	.capabilities = PERF_PMU_CAP_NO_INTERRUPT | PERF_PMU_CAP_NO_EXCLUDE,
	.event_init = uncore_init,
	.add = uncore_add,
	.del = uncore_stop,
	.start = uncore_start,
	.stop = uncore_stop,
	.read = uncore_read,
};
