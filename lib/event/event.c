#include "lib/event/event.h"

#include <assert.h>
#include <string.h>

#include "lib/json/jsonw.h"
#include "lib/probe/probe.h"

struct event *event_new(void)
{
	struct event *event = mem_alloc(sizeof(*event));

	event->attr.size = ATTR_SIZE;
	return event;
}

void event_forget_pmus(struct event *event)
{
	for (size_t i = 0; i < event->pmu_count; i++) {
		free(event->pmus[i].name);
		numbers_free(&event->pmus[i].cpus);
	}
	free(TAKE(event->pmus));
	event->pmu_count = 0;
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
	free(event->title);
	free(event->asked.modifiers);
	free(event->unit);
	event_forget_pmus(event);
	free(event->tracepoint);
	free(event->probe_text);
	probe_free(event->spec);
	free(event->variable);
	free(event->filter);
	free(event->half.deferred);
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

void events_set_titles(const struct events *list)
{
	AUTO_JSON json_t *shared = json_object(); /* true for a name that has come twice */

	for (size_t i = 0; i < list->count; i++) {
		const char *name = list->items[i]->name;

		json_object_set_new_nocheck(shared, name,
					    json_boolean(json_object_get(shared, name)));
	}
	for (size_t i = 0; i < list->count; i++) {
		struct event *event = list->items[i];

		if (!json_is_true(json_object_get(shared, event->name)))
			continue;
		if (event->where && *event->where)
			event->title = mem_printf("%s (at %s)", event->name, event->where);
		else
			event->title = mem_printf("%s (event %zu)", event->name, i + 1);
	}
}

const char *event_title(const struct event *event)
{
	return event->title ?: event->name;
}

struct error *event_blame(const struct event *event, struct error *err)
{
	if (err && !err->where && event->where)
		err->where = mem_strdup(event->where);
	return error_event(err, event->name);
}

void event_warn_of_fallback(const struct event *event, const struct error *reason,
			    struct warnings *warnings)
{
	if (event->is_default)
		return;

	struct error *warning = warnings_add(warnings, "%s; using the fallback %s", reason->message,
					     event_title(event->fallback));

	event_blame(event, error_hint(warning, "remove \"fallback\" to make this an error"));
}

void event_fall_back(struct event **event, const struct error *reason, struct warnings *warnings)
{
	assert((*event)->fallback);
	event_warn_of_fallback(*event, reason, warnings);

	struct event *fallback = TAKE((*event)->fallback);

	event_free(*event);
	*event = fallback;
}

bool event_is_syscall(const struct event *event)
{
	const char *name = event->tracepoint;

	return name && (!strncmp(name, "syscalls:", 9) || !strncmp(name, "raw_syscalls:", 13));
}
