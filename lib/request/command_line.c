#include "lib/request/command_line.h"

#include <errno.h>
#include <string.h>

#include "lib/abi/generic.h"
#include "lib/event/event_list.h"
#include "lib/event/event_pmu.h"
#include "lib/host/perf_call.h"
#include "lib/json/jsonw.h"
#include "lib/request/pairs.h"
#include "lib/request/trace_events.h"

/* A label that no group of the request has. */
static char *new_group_label(const struct builder *b)
{
	for (size_t n = json_object_size(b->groups) + 1;; n++) {
		AUTO_FREE char *label = mem_printf("{%zu}", n);

		if (!json_object_get(b->groups, label))
			return TAKE(label);
	}
}

static struct error *add_list(struct builder *b, const char *text, const char *filter)
{
	AUTO(event_list_free) struct event_list list = { 0 };
	AUTO_FREE char *label = NULL;
	struct error *err = error_context(event_list_parse(text, &list), "-e %s", text);

	for (size_t i = 0; !err && i < list.count; i++) {
		const struct listed_event *item = &list.items[i];

		if (item->group && (!i || item->group != item[-1].group)) {
			free(label);
			label = new_group_label(b);
		}
		err = builder_add_entry(b, &(struct entry){ .name = item->name,
							    .filter = filter,
							    .group = item->group ? label : NULL,
							    .group_modifiers = item->modifiers,
							    .target = b->target });
	}
	return err;
}

static int try_generic(const struct builder *b, const char *name, u64 flags)
{
	struct event *event = event_new();

	generic_find(name, &event->attr);
	event->attr.flags |= flags;
	event_pmu_find(event, b->request->sources.pmu_root, !b->options->exact);

	int code = event_pmu_try(event, &event->attr);

	event_free(event);
	return code;
}

/*
 * The modifiers with which this machine counts a generic event, or null if it cannot. Apple's PMU
 * takes only events that exclude guests.
 */
static const char *modifiers_for(const struct builder *b, const char *name)
{
	int code = try_generic(b, name, 0);

	if (code == EOPNOTSUPP && !try_generic(b, name, ATTR_EXCLUDE_GUEST))
		return ":H";
	return code == ENOENT || code == EOPNOTSUPP || code == ENODEV || code == EINVAL ? NULL : "";
}

/*
 * Each default event would repeat the warning that perf_event_paranoid excludes the kernel. Keep
 * only the first.
 */
static struct error *add_defaults(struct builder *b, const char *list)
{
	AUTO(warnings_free) struct warnings each = { 0 };
	struct warnings *all = b->warnings;

	b->warnings = &each;

	struct error *err = add_list(b, list, NULL);
	struct error *first = warnings_take(&each);

	b->warnings = all;
	if (first) {
		free(TAKE(first->event));
		error_hint(warnings_put(all, first), "`perf2json doctor` says how to get more");
	}
	return err;
}

static struct error *add_stat_defaults(struct builder *b)
{
	static const char *const counters[] = { "cycles",
						"stalled-cycles-frontend",
						"stalled-cycles-backend",
						"instructions",
						"branches",
						"branch-misses" };
	bool is_task = target_is_task(b->target);

	/* With the kernel excluded, switches and migrations would always count 0. */
	AUTO_FREE char *list = mem_printf(
		"%s,%spage-faults", is_task ? "task-clock" : "cpu-clock",
		is_task && !perf_may_see_kernel() ? "" : "context-switches,cpu-migrations,");

	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		const char *modifiers = modifiers_for(b, counters[i]);

		if (modifiers)
			mem_append(&list, ",%s%s", counters[i], modifiers);
	}

	return add_defaults(b, list);
}

static struct error *add_record_default(struct builder *b)
{
	AUTO_JSON json_t *fallback = json_string("cpu-clock");
	AUTO_FREE char *name = mem_printf("cycles%s", modifiers_for(b, "cycles") ?: "");
	struct error *err = builder_add_entry(
		b, &(struct entry){ .name = name, .fallback = fallback, .target = b->target });

	if (!err)
		b->request->events.items[0]->is_default = true;
	return err;
}

struct error *command_line_add_events(struct builder *b)
{
	const struct options *options = b->options;
	struct error *err = NULL;

	if (options->mode == MODE_TRACE)
		return trace_events_add(b);
	for (size_t i = 0; !err && i < options->events.count; i++) {
		const char *filter = i < options->filters.count ? options->filters.items[i] : "";

		err = add_list(b, options->events.items[i], *filter ? filter : NULL);
	}
	if (err || b->request->events.count || pairs_bring_events(options->pair))
		return err;
	if (options->mode == MODE_STAT)
		return add_stat_defaults(b);
	return options->mode == MODE_RECORD ? add_record_default(b) : NULL;
}
