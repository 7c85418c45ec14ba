#include "request.h"

#include <errno.h>

#include "attr_parse.h"
#include "lib/abi/fields.h"
#include "lib/event/complete.h"
#include "lib/host/pmu.h"
#include "lib/json/jsondoc.h"
#include "lib/json/jsonw.h"
#include "lib/plan/plan.h"

/* An event's texts are copied for each match of a glob. */
#define TEXT_MAX 8192

const struct event_key event_keys[] = {
	{ "event", "A perf-style name, which brings defaults." },
	{ "attr", "The fields of perf_event_attr; they override those defaults." },
	{ "name", "The event's label in the output." },
	{ "filter", "A kernel filter; $PID is the command's pid." },
	{ "group", "A label; the first event with it leads the group." },
	{ "fallback", "An event to use, with a warning, where this one is unsupported." },
	{ "enable", "If false, perf2json never enables the event." },
	{ "pid", "Processes to watch, in place of the request's target." },
	{ "tid", "Threads to watch, in place of the request's target." },
	{ "cgroup", "Cgroups to watch, in place of the request's target." },
	{ "cpu", "CPUs to watch on, in place of the request's." },
};

const size_t event_key_count = ARRAY_SIZE(event_keys);

static const char short_usage[] =
	"usage: perf2json [OPTIONS] [-- COMMAND [ARG...]] < request.json\n"
	"for example: echo '{\"event\": \"page-faults\"}' | perf2json -- ls\n"
	"         or: perf2json -e syscalls:sys_enter_openat -- cat /etc/hostname\n"
	"`perf2json --help` lists the options and subcommands";

struct parser {
	struct request *request;
	struct options *options;
	struct warnings *warnings;
	struct target *target; /* the request's */
	json_t *groups;	       /* the index of each group's leader, by label */
	size_t globs;
	size_t least_fds; /* for the events with targets of their own */
};

/* One element of the events list, in whichever form it was written. */
struct entry {
	const json_t *object; /* null for a name or a bare attr */
	const json_t *name, *attr;
	const json_t *settings; /* the object with filter, group and enable */
	const char *label;
	struct target *target;
	bool top_level;
	u64 excluded; /* for a fallback: the modes that the first choice left out */
};

static bool is_event_key(const char *key)
{
	for (size_t i = 0; i < event_key_count; i++)
		if (!strcmp(event_keys[i].name, key))
			return true;
	return false;
}

static bool is_event_object(const json_t *json)
{
	return json_object_get(json, "event") || json_object_get(json, "attr");
}

/* The error for @key where it stands; the two flags say which keys may stand there. */
static struct error *misplaced_key(const char *key, bool event_keys_fit, bool run_keys_fit)
{
	struct error *err = error_in_key(error_new(ERROR_REQUEST, "unknown key \"%s\"", key), key);
	struct suggestion nearest = { .typed = key };

	if (attr_field_find(key))
		return error_hint(err,
				  "it is a field of perf_event_attr, so put it inside \"attr\"");
	if (is_event_key(key))
		return error_hint(err, "it belongs to one event, so put it inside \"events\"");
	if (options_find_key(key))
		return error_hint(err, "it shapes the whole run, so put it beside \"events\"");
	for (size_t i = 0; event_keys_fit && i < event_key_count; i++)
		suggest_offer(&nearest, event_keys[i].name);
	for (size_t i = 0; run_keys_fit && i < option_row_count; i++)
		if (option_rows[i].key)
			suggest_offer(&nearest, option_rows[i].key);
	return suggest_hint(&nearest, err, "`perf2json schema request` lists the keys");
}

/* An object with neither "attr" nor "event" is a bare attr, perhaps by mistake. */
static struct error *check_bare_attr(const json_t *json)
{
	static const char *const wrappers[] = { "attr", "event", "events" };
	const json_t *value;
	const char *key;

	json_object_foreach((json_t *)json, key, value) {
		struct suggestion nearest = { .typed = key };
		struct error *err;

		for (size_t i = 0; !json_is_number(value) && i < ARRAY_SIZE(wrappers); i++)
			suggest_offer(&nearest, wrappers[i]);
		if (attr_field_find(key) ||
		    (!is_event_key(key) && !options_find_key(key) && !nearest.best))
			continue;
		err = error_new(
			ERROR_REQUEST,
			"without \"attr\", \"event\" or \"events\" an object is a bare attr, "
			"which has no field \"%s\"",
			key);
		suggest_hint(&nearest, err,
			     "put the attr's fields inside \"attr\": {...}, beside it");
		return error_in_key(err, key);
	}
	return NULL;
}

static struct error *text_too_long(const json_t *text)
{
	return error_hint(error_new(ERROR_REQUEST, "the text has %zu bytes, and the limit is %d",
				    json_string_length(text), TEXT_MAX),
			  "shorten it");
}

static struct error *check_event_keys(const json_t *json, bool top_level)
{
	static const char *const texts[] = { "event", "name", "filter", "group" };
	const json_t *value;
	const char *key;
	bool bit;

	json_object_foreach((json_t *)json, key, value)
		if (!is_event_key(key) && !(top_level && options_find_key(key)))
			return misplaced_key(key, true, top_level);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		value = json_object_get(json, texts[i]);
		if (value && !json_is_string(value))
			return error_in_key(json_expected(value, "a string"), texts[i]);
		if (json_string_length(value) > TEXT_MAX)
			return error_in_key(text_too_long(value), texts[i]);
	}
	value = json_object_get(json, "enable");
	return value ? error_in_key(number_from_json_bit(value, &bit), "enable") : NULL;
}

static const char *text_at(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static char *copy_text_at(const json_t *object, const char *key)
{
	return text_at(object, key) ? mem_strdup(text_at(object, key)) : NULL;
}

/* An event's own pid, tid, cgroup and cpu are read as the run's are. */
static struct error *read_own_target(struct parser *p, struct entry *entry)
{
	AUTO(options_free) struct options own = { 0 };
	struct error *err = NULL;
	const json_t *value;
	const char *key;

	json_object_foreach((json_t *)entry->object, key, value)
		if (!err && options_find_key(key))
			err = options_set_key(&own, options_find_key(key), value);
	if (err || (!target_names_tasks(&own.target) && !own.target.cpus.count))
		return err;
	entry->target = targets_add(&p->request->targets);
	*entry->target = own.target;
	own.target = (struct target){ 0 };
	target_complete(entry->target, p->target);
	p->least_fds += target_least_fds(entry->target);
	if (p->least_fds > PLAN_FDS_MAX)
		return error_hint(error_new(ERROR_REQUEST,
					    "the targets so far take %zu fds, and the limit is %d",
					    p->least_fds, PLAN_FDS_MAX),
				  "watch fewer events, tasks or CPUs");
	return target_classify(entry->target, p->options->command.count);
}

/* The kernel opens a group on one task and CPU at a time, so it has one target. */
static struct error *join_group(struct parser *p, struct entry *entry, const char *label)
{
	const json_t *index = json_object_get(p->groups, label);

	if (!index) {
		json_object_set_new(p->groups, label, json_integer((s64)p->request->events.count));
		return NULL;
	}

	const struct event *leader = p->request->events.items[json_integer_value(index)];

	if (entry->target != p->target && !target_equal(entry->target, leader->target))
		return error_hint(error_new(ERROR_REQUEST,
					    "the target differs from that of %s, which leads "
					    "group \"%s\"",
					    leader->name, label),
				  "give only the leader a target");
	entry->target = leader->target;
	return NULL;
}

static struct error *read_entry(const json_t *json, struct entry *entry)
{
	if (json_is_string(json)) {
		entry->name = json;
		return NULL;
	}
	if (!json_is_object(json))
		return json_expected(json,
				     "an event: a name, or an object with \"event\" or \"attr\"");
	if (!is_event_object(json)) {
		entry->attr = json;
		return check_bare_attr(json);
	}
	entry->object = json;
	entry->name = json_object_get(json, "event");
	entry->attr = json_object_get(json, "attr");
	if (text_at(json, "name"))
		entry->label = text_at(json, "name");
	return check_event_keys(json, entry->top_level);
}

static struct error *in_entry(const struct entry *entry, const char *key, struct error *err)
{
	return entry->object ? error_in_key(err, key) : err;
}

static struct error *finish_event(struct parser *p, const struct entry *entry, struct event *event)
{
	const json_t *own_filter = json_object_get(entry->object, "filter");
	const json_t *enable = json_object_get(entry->settings, "enable");
	struct completion completion = {
		.sources = &p->request->sources,
		.targets = &p->request->targets,
		.named = entry->name,
		.exact = p->options->exact,
	};
	struct error *err = NULL;
	bool enabled = true;

	if (enable)
		error_free(number_from_json_bit(enable, &enabled));
	event->stays_disabled = !enabled;
	event->target = entry->target;
	event->group = copy_text_at(entry->settings, "group");
	event->filter = copy_text_at(own_filter ? entry->object : entry->settings, "filter");
	if (entry->label) {
		free(event->name);
		event->name = mem_strdup(entry->label);
	}
	event->attr.flags |= entry->excluded;
	if (entry->name)
		complete_defaults(event, &p->request->sources);
	if (entry->attr)
		err = attr_parse(entry->attr, &p->request->sources, event);
	if (!err)
		err = complete_event(event, &completion, p->warnings);
	return in_entry(entry, entry->attr ? "attr" : "event", err);
}

static struct error *resolve_entry(struct parser *p, const struct entry *entry,
				   struct events *events)
{
	AUTO_FREE char *copy = entry->name ? mem_strdup(json_string_value(entry->name)) : NULL;
	const char *name = copy ? text_trim(copy) : NULL;
	size_t glob = name && event_name_is_glob(name) ? ++p->globs : 0;
	struct error *err = NULL;

	if (name)
		err = in_entry(entry, "event",
			       event_name_resolve(name, &p->request->sources, events));
	else
		events_add(events);
	for (size_t i = 0; !err && i < events->count; i++) {
		events->items[i]->glob = glob;
		err = finish_event(p, entry, events->items[i]);
	}
	return err;
}

static struct error *parse_entry(struct parser *p, const struct entry *entry,
				 struct events *events);

/*
 * A fallback takes over the label, the target and the group. One given by name
 * also keeps the attr, less the keys that say which event it is.
 */
static struct error *parse_fallback(struct parser *p, const struct entry *outer, const json_t *json,
				    u64 flags, struct events *events)
{
	static const char *const identity[] = { "type",	       "config",      "config1",
						"config2",     "config3",     "config4",
						"precise_ip",  "bp_type",     "bp_addr",
						"bp_len",      "uprobe_path", "kprobe_func",
						"kprobe_addr", "probe_offset" };
	struct entry entry = { .settings = outer->settings,
			       .label = outer->label,
			       .target = outer->target };
	AUTO_JSON json_t *attr = json_is_string(json) ? json_deep_copy(outer->attr) : NULL;
	struct error *err = read_entry(json, &entry);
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
		err = parse_entry(p, &entry, events);
	if (!err && events->count > 1)
		err = error_new(ERROR_REQUEST, "a fallback is one event, not %zu", events->count);
	return error_in_key(err, "fallback");
}

static struct error *parse_entry(struct parser *p, const struct entry *entry, struct events *events)
{
	const json_t *json = json_object_get(entry->object, "fallback");
	AUTO_ERROR struct error *missing = resolve_entry(p, entry, events);
	AUTO_EVENTS struct events fallback = { 0 };

	if (!json || (missing && missing->code != ENOENT && missing->kind != ERROR_SYSTEM))
		return TAKE(missing);

	struct error *err = parse_fallback(
		p, entry, json, events->count ? events->items[0]->attr.flags : 0, &fallback);

	if (err)
		return err;
	if (missing) {
		events_free(events);
		events_add(events)->name = copy_text_at(entry->object, "event");
	}
	if (events->count == 1)
		events->items[0]->fallback = TAKE(fallback.items[0]);
	if (missing)
		event_fall_back(&events->items[0], missing, p->warnings);
	return NULL;
}

/* @where is the JSON Pointer of @json, or null if it comes from the command line. */
static struct error *add_events(struct parser *p, const json_t *json, const char *where)
{
	struct events *all = &p->request->events;
	struct entry entry = { .top_level = where && !*where, .target = p->target };
	AUTO_EVENTS struct events events = { 0 };
	struct error *err = read_entry(json, &entry);

	entry.settings = entry.object;
	if (!err && !entry.top_level)
		err = read_own_target(p, &entry);
	if (!err && text_at(entry.object, "group"))
		err = join_group(p, &entry, text_at(entry.object, "group"));
	if (!err)
		err = parse_entry(p, &entry, &events);
	if (!err && all->count + events.count > EVENTS_MAX)
		err = error_hint(
			error_new(ERROR_REQUEST, "the request has more than %d events", EVENTS_MAX),
			"split it into several runs");
	if (err && where) {
		AUTO_FREE char *inner = err->where;

		err->where = mem_printf("%s%s", where, inner ? inner : "");
	}
	for (size_t i = 0; !err && i < events.count; i++) {
		for (struct event *e = events.items[i]; e && where; e = e->fallback)
			e->where = mem_strdup(where);
		*MEM_PUSH(all->items, all->count) = TAKE(events.items[i]);
	}
	return err;
}

static struct error *add_list(struct parser *p, const json_t *list, const char *where)
{
	struct error *err = NULL;

	for (size_t i = 0; !err && i < json_array_size(list); i++) {
		AUTO_FREE char *inner = mem_printf("%s/%zu", where, i);
		const json_t *element = json_array_get(list, i);

		err = json_is_array(element) ? add_list(p, element, inner)
					     : add_events(p, element, inner);
	}
	return err;
}

/* All keys are taken before any error is returned, so that "meta" can report it. */
static struct error *read_run_keys(struct options *options, const json_t *document)
{
	const json_t *events = json_object_get(document, "events"), *value;
	struct error *first = NULL;
	const char *key;

	if (!events && !is_event_object(document))
		return NULL;
	json_object_foreach((json_t *)document, key, value) {
		const struct option_row *row = options_find_key(key);
		AUTO_ERROR struct error *err = NULL;

		if (row)
			err = options_set_key(options, row, value);
		else if (events && value != events)
			err = misplaced_key(key, false, true);
		if (!first)
			first = TAKE(err);
	}
	if (!first && events && !json_is_array(events))
		return error_in_key(json_expected(events, "an array of events"), "events");
	return first;
}

struct error *request_parse(struct request *request, const json_t *values, struct options *options,
			    struct warnings *warnings)
{
	const json_t *document = json_array_size(values) == 1 ? json_array_get(values, 0) : values;
	const json_t *events = json_object_get(document, "events");
	AUTO_JSON json_t *groups = json_object();
	struct parser p = { request, options, warnings, targets_add(&request->targets), groups };
	struct error *err = read_run_keys(options, document);

	request->sources = (struct name_sources){ tracefs_new(options->tracefs), PMU_ROOT };
	target_complete(p.target, &options->target);
	if (!err)
		err = target_classify(p.target, options->command.count);
	if (!err && (events || json_is_array(document)))
		err = add_list(&p, events ? events : document, events ? "/events" : "");
	else if (!err && document)
		err = add_events(&p, document, "");
	for (size_t i = 0; !err && i < options->events.count; i++) {
		AUTO_JSON json_t *name = json_string_nocheck(options->events.items[i]);

		err = add_events(&p, name, NULL);
	}
	if (!err && !request->events.count)
		err = error_hint(error_new(ERROR_REQUEST, "the request has no events"),
				 "the smallest is {\"event\": \"page-faults\"}");
	return err;
}

struct error *request_read(struct request *request, struct options *options,
			   struct warnings *warnings)
{
	const char *file = options->file && strcmp(options->file, "-") ? options->file : NULL;
	bool from_stdin = options->file ? !file : !options->events.count;
	AUTO_JSON json_t *values = NULL;
	struct error *err = NULL;

	if (file || (from_stdin && (options->file || !isatty(STDIN_FILENO))))
		err = jsondoc_read(file, &values);
	if (!err && from_stdin && !json_array_size(values))
		err = error_hint(error_new(ERROR_REQUEST, "no request on stdin"), "%s",
				 short_usage);
	if (!err)
		err = request_parse(request, values, options, warnings);

	/* The request may name the output, so this comes last, and wins over its other faults. */
	struct error *clash = file || from_stdin
				      ? options_spare_input(options, file ? file : "-", "request")
				      : NULL;

	if (clash)
		error_free(err);
	return clash ? clash : err;
}

void request_free(struct request *request)
{
	events_free(&request->events);
	targets_free(&request->targets);
	tracefs_free(request->sources.tracefs);
}
