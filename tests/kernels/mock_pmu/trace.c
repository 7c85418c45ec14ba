/*
 * The PMU "mock_trace", which writes numbered words to an AUX area. With `words=W`, hit N writes
 * the numbers from N*W up, so the whole trace counts up from 0. Words are big-endian, to be read in
 * hex.
 */
#include <linux/module.h>
#include <linux/slab.h>

#include "mock.h"

#define FILTERS 2

#define CONFIG_WORDS GENMASK_ULL(15, 0)
#define CONFIG_EVERY GENMASK_ULL(31, 16)
#define CONFIG_SKIP GENMASK_ULL(47, 32)
#define CONFIG_FLAGS GENMASK_ULL(55, 48)
#define CONFIG_NARROW BIT_ULL(56)
#define CONFIG_RANGES BIT_ULL(57)
#define CONFIG_ALL GENMASK_ULL(57, 0)

#define TERM(event, mask) (((event)->attr.config & (mask)) >> __builtin_ctzll(mask))

struct area {
	void **pages;
	unsigned long size;
	bool overwrites;
};

/* What the core last told the PMU of an event's address filters. */
struct filters {
	int count;
	struct perf_addr_filter_range ranges[FILTERS];
	enum perf_addr_filter_action_t actions[FILTERS];
};

/* One CPU's tracing. A "stretch" lasts from perf_aux_output_begin() to its AUX record. */
struct tracer {
	struct perf_event *event;
	struct perf_output_handle handle;
	struct area *area; /* null outside a stretch */
	unsigned long written, hits;
};

static DEFINE_PER_CPU(struct tracer, tracers);

static void begin_stretch(struct tracer *tracer)
{
	tracer->area = perf_aux_output_begin(&tracer->handle, tracer->event);
	tracer->written = tracer->hits = 0;
}

static void end_stretch(struct tracer *tracer, u64 flags)
{
	if (!tracer->area)
		return;
	if (tracer->area->overwrites)
		tracer->handle.head += tracer->written;
	if (tracer->written)
		flags |= TERM(tracer->event, CONFIG_FLAGS);
	if (flags)
		perf_aux_output_flag(&tracer->handle, flags);
	tracer->area = NULL;
	perf_aux_output_end(&tracer->handle, tracer->written);
}

static void write_word(struct tracer *tracer, u64 word)
{
	struct area *area = tracer->area;
	int width = TERM(tracer->event, CONFIG_NARROW) ? 1 : sizeof(word);

	if (!area)
		return;
	if (!area->overwrites && tracer->written + width > tracer->handle.size) {
		end_stretch(tracer, PERF_AUX_FLAG_TRUNCATED);
		return;
	}
	while (width--) {
		unsigned long at = (tracer->handle.head + tracer->written++) % area->size;

		((u8 *)area->pages[at / PAGE_SIZE])[at % PAGE_SIZE] = word >> 8 * width;
	}
}

void trace_add_word(u64 word)
{
	struct tracer *tracer = this_cpu_ptr(&tracers);

	if (tracer->event)
		write_word(tracer, word);
}

/* The hit's number serves as its address. Only the action "filter" leaves hits out. */
static bool passes(const struct filters *filters, u64 number)
{
	bool has_filter = false;

	for (int i = 0; i < filters->count; i++) {
		if (filters->actions[i] != PERF_ADDR_FILTER_ACTION_FILTER)
			continue;
		if (number - filters->ranges[i].start < filters->ranges[i].size)
			return true;
		has_filter = true;
	}
	return !has_filter;
}

static void write_ranges(struct tracer *tracer, const struct filters *filters)
{
	write_word(tracer, filters->count);
	for (int i = 0; i < filters->count; i++) {
		write_word(tracer, filters->actions[i]);
		write_word(tracer, filters->ranges[i].start);
		write_word(tracer, filters->ranges[i].size);
	}
}

/* Without `every`, a stretch ends at the watermark, where hardware would raise an interrupt. */
static bool is_stretch_over(const struct tracer *tracer)
{
	u64 every = TERM(tracer->event, CONFIG_EVERY);

	if (every)
		return tracer->hits >= every;
	return !tracer->area->overwrites &&
	       tracer->handle.head + tracer->written >= tracer->handle.wakeup;
}

void trace_hit(u64 number)
{
	struct tracer *tracer = this_cpu_ptr(&tracers);
	struct perf_event *event = tracer->event;

	if (!tracer->area || event->hw.aux_paused || event->attr.exclude_user)
		return;

	u64 words = TERM(event, CONFIG_WORDS) ?: 1, skip = TERM(event, CONFIG_SKIP);

	if (skip && !tracer->written && perf_aux_output_skip(&tracer->handle, skip))
		end_stretch(tracer, PERF_AUX_FLAG_TRUNCATED);
	if (TERM(event, CONFIG_RANGES))
		write_ranges(tracer, event->hw.addr_filters);
	else if (passes(event->hw.addr_filters, number))
		for (u64 i = 0; i < words; i++)
			write_word(tracer, number * words + i);
	tracer->hits++;
	if (tracer->area && is_stretch_over(tracer)) {
		end_stretch(tracer, 0);
		begin_stretch(tracer);
	}
}

/* A pause needs nothing here, since trace_hit() reads the core's own flag. */
static void trace_start(struct perf_event *event, int flags)
{
	struct tracer *tracer = this_cpu_ptr(&tracers);

	if (flags & PERF_EF_RESUME || WARN_ON_ONCE(tracer->event != event || tracer->area))
		return;
	perf_event_addr_filters_sync(event);
	begin_stretch(tracer);
	if (tracer->area)
		core.itrace_started(event);
}

static void trace_stop(struct perf_event *event, int flags)
{
	if (!(flags & PERF_EF_PAUSE))
		end_stretch(this_cpu_ptr(&tracers), 0);
}

static int trace_add(struct perf_event *event, int flags)
{
	if (this_cpu_read(tracers.event))
		return -EBUSY;
	this_cpu_write(tracers.event, event);
	if (flags & PERF_EF_START)
		trace_start(event, 0);
	return 0;
}

static void trace_del(struct perf_event *event, int flags)
{
	trace_stop(event, PERF_EF_UPDATE);
	this_cpu_write(tracers.event, NULL);
}

static void trace_read(struct perf_event *event)
{
}

static void trace_destroy(struct perf_event *event)
{
	kfree(event->hw.addr_filters);
}

static int trace_open(struct perf_event *event)
{
	if (event->attr.type != trace_pmu.type)
		return -ENOENT;
	if (event->attr.config & ~CONFIG_ALL)
		return -EINVAL;
	event->hw.addr_filters = kzalloc(sizeof(struct filters), GFP_KERNEL);
	event->destroy = trace_destroy;
	return event->hw.addr_filters ? 0 : -ENOMEM;
}

static void *new_area(struct perf_event *event, void **pages, int count, bool overwrites)
{
	struct area area = { pages, count * PAGE_SIZE, overwrites };

	return kmemdup(&area, sizeof(area), GFP_KERNEL);
}

static void free_area(void *area)
{
	kfree(area);
}

/* Gives a sample the last @size bytes of the trace. */
static long snapshot(struct perf_event *event, struct perf_output_handle *sample,
		     unsigned long size)
{
	struct tracer *tracer = this_cpu_ptr(&tracers);
	unsigned long head = tracer->handle.head + tracer->written;

	if (!tracer->area || !tracer->area->overwrites)
		return 0;
	return core.copy_aux(&tracer->handle, sample, head - size, head);
}

static int validate_filters(struct list_head *filters)
{
	return list_count_nodes(filters) > FILTERS ? -EOPNOTSUPP : 0;
}

static void sync_filters(struct perf_event *event)
{
	struct filters *filters = event->hw.addr_filters;
	struct perf_addr_filter *filter;

	filters->count = 0;
	list_for_each_entry(filter, &perf_event_addr_filters(event)->list, entry)
	{
		filters->ranges[filters->count] = event->addr_filter_ranges[filters->count];
		filters->actions[filters->count++] = filter->action;
	}
}

MOCK_TERM(words, "config:0-15");
MOCK_TERM(every, "config:16-31");
MOCK_TERM(skip, "config:32-47");
MOCK_TERM(flags, "config:48-55");
MOCK_TERM(narrow, "config:56");
MOCK_TERM(ranges, "config:57");

static struct attribute *terms[] = { &term_words.attr.attr,
				     &term_every.attr.attr,
				     &term_skip.attr.attr,
				     &term_flags.attr.attr,
				     &term_narrow.attr.attr,
				     &term_ranges.attr.attr,
				     NULL };
static const struct attribute_group format_folder = { .name = "format", .attrs = terms };
static const struct attribute_group *folders[] = { &format_folder, NULL };

struct pmu trace_pmu = {
	.module = THIS_MODULE,
	.attr_groups = folders,
	.task_ctx_nr = perf_sw_context,
	.capabilities = PERF_PMU_CAP_EXCLUSIVE | PERF_PMU_CAP_ITRACE | PERF_PMU_CAP_AUX_PAUSE,
	.nr_addr_filters = FILTERS,
	.event_init = trace_open,
	.add = trace_add,
	.del = trace_del,
	.start = trace_start,
	.stop = trace_stop,
	.read = trace_read,
	.setup_aux = new_area,
	.free_aux = free_area,
	.snapshot_aux = snapshot,
	.addr_filters_validate = validate_filters,
	.addr_filters_sync = sync_filters,
};
