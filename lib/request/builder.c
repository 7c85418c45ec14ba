#include "lib/request/builder.h"

#include <errno.h>
#include <string.h>

#include "attr_parse.h"
#include "lib/event/group.h"
#include "lib/event/modifiers.h"
#include "lib/json/jsonw.h"
#include "lib/request/pid_filter.h"

/*
 * Limits that keep parsing quick. Each glob and each missing event searches every tracepoint, and
 * each entry with a target of its own copies the request's cgroup names.
 */
#define GLOBS_MAX 1024
#define MISSING_MAX 256
#define CGROUP_BYTES_MAX (16 << 20)

static struct error *too_many(const char *what, int limit)
{
	return error_hint(error_new(ERROR_REQUEST, "the request has more than %d %s", limit, what),
			  "split it into several runs");
}

static char *copy_text(const char *text)
{
	return text ? mem_strdup(text) : NULL;
}

static struct error *take_own_target(struct builder *b, struct entry *entry)
{
	if (!target_names_tasks(&entry->own_target) && !entry->own_target.cpus.count)
		return NULL;
	entry->target = targets_add(&b->request->targets);
	*entry->target = entry->own_target;
	entry->own_target = (struct target){ 0 };
	target_complete(entry->target, b->target);
	b->least_fds += target_least_fds(entry->target);
	if (b->least_fds > EVENT_FDS_MAX)
		return error_hint(error_new(ERROR_REQUEST,
					    "the targets so far take %zu fds, and the limit is %d",
					    b->least_fds, EVENT_FDS_MAX),
				  "watch fewer events, tasks or CPUs");
	for (size_t i = 0; i < entry->target->cgroups.count; i++)
		b->cgroup_bytes += strlen(entry->target->cgroups.items[i]);
	if (b->cgroup_bytes > CGROUP_BYTES_MAX)
		return too_many("bytes of cgroup names in the targets of its events",
				CGROUP_BYTES_MAX);
	return target_classify(entry->target, b->options->command.count || b->options->steps);
}

/* Adds @entry to the group @label. The kernel needs every member on the leader's task and CPU. */
static struct error *join_group(struct builder *b, struct entry *entry, const char *label)
{
	const json_t *index = json_object_get(b->groups, label);

	if (!index) {
		json_object_set_new(b->groups, label, json_integer((s64)b->request->events.count));
		return NULL;
	}

	const struct event *leader = b->request->events.items[json_integer_value(index)];

	if (entry->target != b->target && !target_equal(entry->target, leader->target))
		return error_hint(error_new(ERROR_REQUEST,
					    "the target differs from that of %s, which leads "
					    "group \"%s\"",
					    leader->name, label),
				  "give only the leader a target");
	entry->target = leader->target;
	return NULL;
}

static struct error *in_entry(const struct entry *entry, const char *key, struct error *err)
{
	return entry->object ? error_in_key(err, key) : err;
}

static struct completion completion_of(const struct builder *b)
{
	const struct options *options = b->options;
	struct call_graph call_graph = options->call_graph;

	if (!call_graph.mode && options->named_fields & PERF_SAMPLE_CALLCHAIN)
		call_graph.mode = CALL_GRAPH_FP;
	return (struct completion){
		.sources = &b->request->sources,
		.targets = &b->request->targets,
		.exact = options->exact,
		.is_recording = options->format == FORMAT_PERF_DATA,
		.names = options->names,
		.live_formats = !options->tracefs,
		.frequency = options->frequency,
		.period = options->period,
		.call_graph = call_graph,
		.count_only = options->mode == MODE_STAT,
		.unwind = options->unwind,
		/* perf takes a recording with registers and stack for one to unwind. */
		.mends_callchains =
			options->symbols && !options->exact && options->format != FORMAT_PERF_DATA,
		.no_inherit = options->steps,
	};
}

/* The leader of @event's group; null if @event is the leader, or is in no group. */
static const struct event *leader_of(const struct builder *b, const struct entry *entry,
				     const struct events *matches, const struct event *event)
{
	const struct events *all = &b->request->events;

	if (!entry->group)
		return NULL;

	size_t index = json_integer_value(json_object_get(b->groups, entry->group));
	const struct event *leader = index < all->count ? all->items[index] : matches->items[0];

	return leader == event ? NULL : leader;
}

/*
 * Applies the modifiers of "{a,b}:MODIFIERS" to one member. D, e and S are for the leader alone:
 * the kernel lets only a leader be pinned or exclusive, and only the leader samples for the group.
 */
static struct error *add_group_modifiers(struct event *event, const char *modifiers, bool leads)
{
	AUTO_FREE char *own = mem_strdup("");

	for (; *modifiers; modifiers++)
		if (leads || !strchr("DeS", *modifiers))
			mem_append(&own, "%c", *modifiers);
	return modifiers_apply(event, own);
}

static struct error *finish_event(struct builder *b, const struct entry *entry, struct event *event,
				  const struct event *leader)
{
	struct completion completion = completion_of(b);
	struct error *err = NULL;

	completion.named = entry->name;
	completion.leader = leader;
	event->stays_disabled = entry->stays_disabled;
	event->target = entry->target;
	event->group = copy_text(entry->group);
	event->filter = copy_text(entry->filter);
	event->filter_is_exact = b->options->exact;
	if (entry->label) {
		free(event->name);
		event->name = mem_strdup(entry->label);
	}
	event->attr.flags |= entry->excluded;
	if (entry->group_modifiers)
		err = add_group_modifiers(event, entry->group_modifiers, !leader);
	if (entry->name)
		complete_defaults(event, &completion);
	if (entry->name && attr_samples(&event->attr))
		event->attr.sample_type |= b->options->named_fields & PERF_SAMPLE_IP;
	if (!err && entry->attr)
		err = attr_parse(entry->attr, &b->request->sources, event);
	if (!err)
		err = complete_event(event, &completion, b->warnings);
	pid_filter_limit_to_threads(b, event);
	return in_entry(entry, entry->attr ? "attr" : "event", err);
}

static struct error *resolve_name(const struct builder *b, const struct entry *entry,
				  const char *name, struct events *events)
{
	const struct options *options = b->options;
	struct name_sources sources = b->request->sources;

	sources.probes = (struct probe_options){
		.target = entry->target,
		.program = options->command.count ? options->command.items[0] : NULL,
		.args = entry->args,
		.exact = options->exact,
		.is_recording = options->format == FORMAT_PERF_DATA,
		.warnings = b->warnings,
	};

	struct error *err = event_name_resolve(name, &sources, events);

	return err && err->where ? err : in_entry(entry, "event", err);
}

static struct error *resolve_entry(struct builder *b, const struct entry *entry,
				   struct events *events)
{
	AUTO_FREE char *copy = copy_text(entry->name);
	const char *name = copy ? text_trim(copy) : NULL;
	size_t glob = name && event_name_is_glob(name) ? ++b->globs : 0;
	struct error *err = NULL;

	if (glob > GLOBS_MAX)
		return too_many("globs", GLOBS_MAX);
	if (entry->args && (!name || !event_name_is_probe(name) || !strncmp(name, "mem:", 4)))
		return error_in_key(
			error_hint(error_new(ERROR_REQUEST, "only a named probe takes \"args\""),
				   "give \"event\" a name such as uprobe:FILE:FUNCTION"),
			"args");
	if (name)
		err = resolve_name(b, entry, name, events);
	else
		events_add(events);
	for (size_t i = 0; !err && i < events->count; i++) {
		events->items[i]->glob = glob;
		err = finish_event(b, entry, events->items[i],
				   leader_of(b, entry, events, events->items[i]));
	}
	return err;
}

static struct error *parse_entry(struct builder *b, const struct entry *entry,
				 struct events *events);

/*
 * Parses the fallback of @outer, which inherits the label, filter, target and group. A fallback
 * that is only a name also inherits the attr, except for the fields that identify the event.
 */
static struct error *parse_fallback(struct builder *b, const struct entry *outer, u64 flags,
				    struct events *events)
{
	static const char *const identity[] = { "type",	       "config",      "config1",
						"config2",     "config3",     "config4",
						"precise_ip",  "bp_type",     "bp_addr",
						"bp_len",      "uprobe_path", "kprobe_func",
						"kprobe_addr", "probe_offset" };
	AUTO(entry_free)
	struct entry entry = { .label = outer->label,
			       .filter = outer->filter,
			       .group = outer->group,
			       .stays_disabled = outer->stays_disabled,
			       .target = outer->target };
	const json_t *json = outer->fallback;
	AUTO_JSON json_t *attr = json_is_string(json) ? json_deep_copy(outer->attr) : NULL;
	struct error *err = entry_read(&entry, json);
	const json_t *value;
	const char *key;

	json_object_foreach((json_t *)entry.object, key, value)
		if (!err &&
		    (options_find_key(key) || !strcmp(key, "group") || !strcmp(key, "enable")))
			err = error_in_key(
				error_new(ERROR_REQUEST,
					  "a fallback takes \"%s\" from the event it replaces",
					  key),
				key);
	for (size_t i = 0; attr && i < ARRAY_SIZE(identity); i++)
		json_object_del(attr, identity[i]);
	if (attr)
		entry.attr = attr;
	if (json_is_string(json))
		entry.excluded =
			flags & (ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV);
	if (!err)
		err = parse_entry(b, &entry, events);
	if (!err && events->count > 1)
		err = error_new(ERROR_REQUEST, "a fallback is one event, not %zu", events->count);
	return error_in_key(err, "fallback");
}

static struct error *parse_entry(struct builder *b, const struct entry *entry,
				 struct events *events)
{
	AUTO_ERROR struct error *missing = resolve_entry(b, entry, events);
	AUTO_EVENTS struct events fallback = { 0 };

	if (!entry->fallback ||
	    (missing && missing->code != ENOENT && missing->kind != ERROR_SYSTEM))
		return TAKE(missing);
	if (missing && ++b->missing > MISSING_MAX)
		return too_many("events that are missing and fall back", MISSING_MAX);

	struct error *err = parse_fallback(
		b, entry, events->count ? events->items[0]->attr.flags : 0, &fallback);

	if (err)
		return err;
	if (missing) {
		events_free(events);
		events_add(events)->name = copy_text(entry->name);
	}
	if (events->count == 1)
		events->items[0]->fallback = TAKE(fallback.items[0]);
	if (missing)
		event_fall_back(&events->items[0], missing, b->warnings);
	return NULL;
}

/* @where is the entry's JSON Pointer, or null if it comes from the command line. */
static struct error *add_entry(struct builder *b, struct entry *entry, const char *where)
{
	struct events *all = &b->request->events;
	AUTO_EVENTS struct events events = { 0 };
	struct error *err = take_own_target(b, entry);

	if (!err && b->options->steps && json_object_get(entry->object, "enable"))
		err = error_in_key(
			error_hint(error_new(ERROR_REQUEST, "a script has no use for \"enable\""),
				   "set \"disabled\" in the attr, and add an enable step"),
			"enable");
	if (!err)
		err = pid_filter_choose_target(b, entry);
	if (!err && entry->group)
		err = join_group(b, entry, entry->group);
	if (!err)
		err = parse_entry(b, entry, &events);
	if (!err && all->count + events.count > EVENTS_MAX)
		err = too_many("events", EVENTS_MAX);
	for (size_t i = 0; !err && i < events.count; i++) {
		for (struct event *e = events.items[i]; e && where; e = e->fallback)
			e->where = mem_strdup(where);
		*MEM_PUSH(all->items, all->count) = TAKE(events.items[i]);
	}
	return err;
}

struct error *builder_add(struct builder *b, const json_t *json, const char *where)
{
	AUTO(entry_free) struct entry entry = { .top_level = !*where, .target = b->target };
	struct error *err = entry_read(&entry, json) ?: add_entry(b, &entry, where);

	if (err) {
		AUTO_FREE char *inner = err->where;

		err->where = mem_printf("%s%s", where, inner ? inner : "");
	}
	return err;
}

struct error *builder_add_entry(struct builder *b, struct entry *entry)
{
	return add_entry(b, entry, NULL);
}

struct error *builder_finish(struct builder *b)
{
	struct completion completion = completion_of(b);

	events_set_titles(&b->request->events);
	return group_settle_all(&b->request->events, &completion, b->warnings);
}
