#include "lib/event/event.h"

#include <string.h>

struct event *event_new(void)
{
	struct event *event = mem_alloc(sizeof(*event));

	event->attr.size = ATTR_SIZE;
	return event;
}

void event_free(struct event *event)
{
	if (!event)
		return;
	event_free(event->fallback);
	if (event->format)
		trace_format_free(event->format);
	free(event->name);
	free(event->where);
	free(event->tracepoint);
	free(event->probe_text);
	free(event->variable);
	free(event->filter);
	free(event->group);
	free(event);
}

struct event *events_add(struct events *list)
{
	return *MEM_PUSH(list->items, list->count) = event_new();
}

void events_free(struct events *list)
{
	for (size_t i = 0; i < list->count; i++)
		event_free(list->items[i]);
	free(list->items);
	*list = (struct events){ 0 };
}

struct error *event_blame(const struct event *event, struct error *err)
{
	if (err && !err->where && event->where)
		err->where = mem_strdup(event->where);
	return error_event(err, event->name);
}

void event_fall_back(struct event **event, const struct error *reason, struct warnings *warnings)
{
	struct event *fallback = TAKE((*event)->fallback);
	struct error *warning = warnings_add(warnings, "%s; using the fallback %s", reason->message,
					     fallback->name);

	error_hint(event_blame(*event, warning), "remove \"fallback\" to make this an error");
	event_free(*event);
	*event = fallback;
}

bool event_is_syscall(const struct event *event)
{
	const char *name = event->tracepoint;

	return name && (!strncmp(name, "syscalls:", 9) || !strncmp(name, "raw_syscalls:", 13));
}
