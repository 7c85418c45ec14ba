#include "lib/event/event_probe.h"

#include "lib/base/buffer.h"

/* How many unfinished calls a kretprobe can track: the kernel's limit. The default is 10. */
#define MAXACTIVE 4096

char *probe_place(const struct event *event)
{
	if (!event->probe)
		return NULL;
	return mem_printf("%s%c0x%llx", event->probe_text ? event->probe_text : "",
			  event->probe == PROBE_USER ? ':' : '+', event->attr.config2);
}

bool probe_definition_takes(const char *text)
{
	for (const char *c = text; *c; c++)
		if (*c <= ' ' || *c > '~' || strchr("#;%()\"'\\", *c) ||
		    (*c == ':' && *text == '/'))
			return false;
	return *text && strlen(text) < 256;
}

char *probe_definition(const struct event *event, const char *name, const char *place)
{
	const struct attr *attr = &event->attr;
	struct buffer line = { 0 };

	if (event->probe == PROBE_KERNEL && probe_is_return(event))
		buffer_printf(&line, "r%d:%s ", MAXACTIVE, name);
	else
		buffer_printf(&line, "%c:%s ", probe_is_return(event) ? 'r' : 'p', name);

	if (!place)
		buffer_printf(&line, "0x%llx", attr->config2);
	else if (event->probe == PROBE_USER)
		buffer_printf(&line, "%s:0x%llx", place, attr->config2);
	else
		buffer_printf(&line, attr->config2 ? "%s+0x%llx" : "%s", place, attr->config2);

	/* The upper half of a uprobe's config is the file offset of its semaphore. */
	if (event->probe == PROBE_USER && attr->config >> 32)
		buffer_printf(&line, "(0x%llx)", attr->config >> 32);
	for (size_t i = 0; i < event->spec->arg_count; i++)
		buffer_printf(&line, " %s=%s", event->spec->args[i].name,
			      event->spec->args[i].fetch);
	return buffer_take_string(&line);
}

/*
 * The probe PMU cannot fetch arguments or be inherited. A kprobe always wants a definition, since
 * only tracefs counts missed hits and lets a kretprobe track MAXACTIVE calls.
 */
bool probe_wants_definition(const struct event *event)
{
	if (!event->spec || !event->probe)
		return false;
	return event->probe == PROBE_KERNEL || event->spec->arg_count ||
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
