#include "lib/live/probe_method.h"

#include <string.h>

#include "lib/event/event_probe.h"
#include "lib/filter/filter.h"
#include "lib/record/source.h"

/* What the tests of an event's filter read. */
struct filter_reads {
	bool more_than_task;
	bool return_fields; /* which only the kernel's return probe has under those names */
};

static struct filter_reads read_filter(const char *text)
{
	AUTO_FILTER struct filter filter = { 0 };
	struct filter_reads reads = { 0 };

	if (text)
		filter_parse(text, &filter);
	for (size_t i = 0; i < filter.count; i++) {
		const char *field = filter.tests[i].field ?: "";

		reads.more_than_task |= strcmp(field, "common_pid") && strcasecmp(field, "comm");
		reads.return_fields |=
			!strcmp(field, "__probe_func") || !strcmp(field, "__probe_ret_ip");
	}
	return reads;
}

/*
 * Why @event cannot use marks (lib/probe/points.h), or null. Every mark must reach perf2json as a
 * sample, and none may stay in a count.
 */
static const char *obstacle_to_marks(const struct event *event, struct filter_reads reads)
{
	const struct attr *attr = &event->attr;

	if (reads.more_than_task)
		return "with a filter";
	if (!attr_samples(attr))
		return event->spec->points.no_count ? "in a count" : NULL;
	if (attr->sample_period != 1 || attr->flags & ATTR_FREQ)
		return "unless every hit is sampled";
	return attr->sample_type & PERF_SAMPLE_READ ? "with READ in its samples" : NULL;
}

static struct error *choose(struct event *event)
{
	struct probe_points *points = &event->spec->points;
	struct filter_reads reads = read_filter(event->filter);
	const char *obstacle = points->has_marks ? obstacle_to_marks(event, reads) : NULL;

	points->method = attr_samples(&event->attr) ? METHOD_SAMPLES : METHOD_COUNT;
	if (!probe_is_return(event) && obstacle)
		return error_hint(
			error_new(ERROR_REQUEST,
				  "the function has a loop back to its first instruction, and %s "
				  "the loop's turns cannot be told from calls",
				  obstacle),
			"sample every hit, and select from the output; or probe FUNCTION+0 with "
			"--exact, which counts the turns too");
	if (!probe_is_return(event) || (!obstacle && !points->no_samples && !reads.return_fields))
		return NULL;
	points->method = METHOD_KERNEL;
	if (!points->harm)
		return NULL;

	AUTO_FREE char *reason =
		obstacle ? mem_printf("it makes a tail call, which cannot be followed %s", obstacle)
			 : mem_strdup(points->no_samples
					      ?: "the filter reads __probe_func or __probe_ret_ip");

	return probe_refuse_return("the function", reason, points->harm);
}

struct error *probe_method_choose(struct event *event)
{
	struct probe_points *points = &event->spec->points;
	struct error *err = points->count ? choose(event) : NULL;

	if (err || !points->count || points->method == METHOD_KERNEL)
		return err;

	/* The index also keeps two copies that start at one instruction apart. */
	points->adds_caller = probe_needs_caller(event);
	points->has_fields = probe_is_return(event) || points->count > 1 || points->adds_caller;
	if (points->method == METHOD_SAMPLES && (points->has_fields || points->is_go))
		event->added.sample_type |= PERF_SAMPLE_RAW;
	if (points->method == METHOD_SAMPLES && points->has_marks)
		event->added.sample_type |= PERF_SAMPLE_TID;
	return NULL;
}

static u32 offset_of_field(const struct trace_format *format, const char *name)
{
	const struct trace_field *field = trace_format_field(format, name);

	return field ? field->offset : 0;
}

static void rename_field(struct trace_format *format, const char *name, const char *new_name)
{
	for (size_t i = 0; i < format->field_count; i++) {
		if (!strcmp(format->fields[i].name, name)) {
			free(format->fields[i].name);
			format->fields[i].name = mem_strdup(new_name);
		}
	}
}

void probe_method_read_format(struct event *event, struct trace_format *kernels)
{
	struct probe_points *points = &event->spec->points;

	if (!points->has_fields)
		return;
	points->index_at = offset_of_field(kernels, POINT_FIELD_INDEX);
	points->return_at = offset_of_field(kernels, POINT_FIELD_RETURN);
	points->stack_at = offset_of_field(kernels, POINT_FIELD_STACK);
	points->goroutine_at = offset_of_field(kernels, PROBE_FIELD_GOROUTINE);
	points->stack_top_at = offset_of_field(kernels, PROBE_FIELD_STACK_TOP);

	/* lib/pipeline/probe_hits.c makes an exit's payload into a return probe's. */
	if (probe_is_return(event)) {
		rename_field(kernels, "__probe_ip", "__probe_func");
		rename_field(kernels, POINT_FIELD_RETURN, "__probe_ret_ip");
	}
}
