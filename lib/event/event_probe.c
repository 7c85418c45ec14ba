#include "lib/event/event_probe.h"

#include "lib/base/buffer.h"
#include "lib/trace/field.h"

/* How many unfinished calls a kretprobe can track: the kernel's limit. The default is 10. */
#define MAXACTIVE 4096

char *probe_place(const struct event *event)
{
	if (!event->probe)
		return NULL;
	return mem_printf("%s%c0x%llx", event->probe_text ? event->probe_text : "",
			  event->probe == PROBE_USER ? ':' : '+',
			  event->spec && event->spec->points.count
				  ? event->spec->points.function_offset
				  : event->attr.config2);
}

bool probe_definition_takes(const char *text)
{
	for (const char *c = text; *c; c++)
		if (*c <= ' ' || *c > '~' || strchr("#;%()\"'\\", *c) ||
		    (*c == ':' && *text == '/'))
			return false;
	return *text && strlen(text) < 256;
}

static void write_place(struct buffer *line, const struct event *event, const char *place,
			u64 offset)
{
	if (!place)
		buffer_printf(line, "0x%llx", offset);
	else if (event->probe == PROBE_USER)
		buffer_printf(line, "%s:0x%llx", place, offset);
	else
		buffer_printf(line, offset ? "%s+0x%llx" : "%s", place, offset);

	/* The upper half of a uprobe's config is the file offset of its semaphore. */
	if (event->probe == PROBE_USER && event->attr.config >> 32)
		buffer_printf(line, "(0x%llx)", event->attr.config >> 32);
}

static void write_return_address(struct buffer *line)
{
	buffer_printf(line, " " POINT_FIELD_RETURN "=%s:x64",
		      arch_host()->pushed_by_call ? "+0(%sp)" : "%lr");
}

/* An exit's first argument is the return address, which a return probe's payload has there too. */
static void write_point(struct buffer *line, const struct event *event, const char *name,
			const char *place, size_t index)
{
	const struct probe_points *points = &event->spec->points;

	buffer_printf(line, "%c:%s ", points->method == METHOD_KERNEL ? 'r' : 'p', name);
	write_place(line, event, place, points->items[index].offset);
	if (points->has_fields && probe_is_return(event))
		write_return_address(line);
	buffer_puts(line, points->items[index].fetches);
	if (points->adds_caller)
		write_return_address(line);
	if (points->has_fields)
		buffer_printf(line, " " POINT_FIELD_INDEX "=\\%zu:u64", index);
	if (points->has_fields && points->has_marks)
		buffer_puts(line, " " POINT_FIELD_STACK "=%sp:x64");
}

void probe_definition(const struct event *event, const char *name, const char *place,
		      struct strings *lines)
{
	const struct probe_points *points = &event->spec->points;
	struct buffer line = { 0 };

	for (size_t i = 0; i < points->count; i++) {
		if (!point_is_used(points, &points->items[i]))
			continue;
		write_point(&line, event, name, place, i);
		strings_add(lines, buffer_take_string(&line));
	}
	if (points->count)
		return;
	if (event->probe == PROBE_KERNEL && probe_is_return(event))
		buffer_printf(&line, "r%d:%s ", MAXACTIVE, name);
	else
		buffer_printf(&line, "%c:%s ", probe_is_return(event) ? 'r' : 'p', name);
	write_place(&line, event, place, event->attr.config2);
	for (size_t i = 0; i < event->spec->arg_count; i++)
		buffer_printf(&line, " %s=%s", event->spec->args[i].name,
			      event->spec->args[i].fetch);
	strings_add(lines, buffer_take_string(&line));
}

bool probe_has_other_points(const struct event *event)
{
	const struct probe_points *points = &event->spec->points;

	return points->count > 1 || (points->count && points->items->offset != event->attr.config2);
}

bool probe_needs_caller(const struct event *event)
{
	const struct probe_points *points = &event->spec->points;
	bool has_entry = false;

	for (size_t i = 0; i < points->count; i++)
		has_entry |= points->items[i].role == POINT_ENTRY;
	return points->is_recorded && has_entry && !probe_is_return(event) &&
	       attr_samples(&event->attr) && HAS_SAMPLED(&event->attr, CALLCHAIN) &&
	       !(event->attr.flags & ATTR_EXCLUDE_CALLCHAIN_USER);
}

struct error *probe_refuse_return(const char *function, const char *reason, const char *harm)
{
	return error_hint(
		error_new(ERROR_REQUEST,
			  "the exits of %s cannot be probed, as %s; and the kernel's return "
			  "probe %s",
			  function, reason, harm),
		"probe a caller or a callee; or accept that with --exact, or with the raw "
		"attr {\"type\": \"uprobe\", \"config\": 1, \"uprobe_path\": FILE, "
		"\"probe_offset\": OFFSET}");
}

/*
 * The probe PMU has one point, and cannot fetch arguments, filter on a probe's fields or be
 * inherited. A kprobe always wants a definition, since only tracefs counts missed hits and lets a
 * kretprobe track MAXACTIVE calls.
 */
bool probe_wants_definition(const struct event *event)
{
	if (!event->spec || !event->probe)
		return false;
	return event->probe == PROBE_KERNEL || event->spec->arg_count ||
	       probe_has_other_points(event) || probe_needs_caller(event) ||
	       (event->filter && strstr(event->filter, FIELD_PROBE_PREFIX)) ||
	       (event->attr.flags & ATTR_INHERIT && target_is_task(event->target));
}

bool probe_redirect(const struct event *event, struct attr *attr)
{
	if (!event->spec || !event->spec->definition)
		return false;
	attr->type = PERF_TYPE_TRACEPOINT;
	attr->config = event->spec->id;
	attr->config1 = attr->config2 = 0;
	return true;
}
