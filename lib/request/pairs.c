#include "lib/request/pairs.h"

#include "lib/base/number.h"
#include "lib/event/event_list.h"
#include "lib/event/event_probe.h"
#include "lib/json/jsonw.h"
#include "lib/json/schema.h"
#include "lib/request/builder.h"
#include "lib/request/calls.h"

#define PAIRS_MAX 256
#define BY_MAX 16
#define PAIR_HINT \
	"a pair is true, \"runq\", \"offcpu\", \"FROM,TO,FIELD\", or {\"from\": EVENT, \"to\": " \
	"EVENT, \"by\": {...}}"

static struct error *parse_by(const json_t *value, void *field)
{
	const json_t *path;
	const char *key, *text;

	if (!json_is_object(value) || json_object_size(value) > BY_MAX)
		return json_expected(
			value, "an object of up to 16 fields, such as {\"raw.dev\": \"raw.dev\"}");
	json_object_foreach((json_t *)value, key, path) {
		struct error *err = key_text(path, &text);

		if (err)
			return error_in_key(err, key);
	}
	return key_any(value, field);
}

const struct key pair_keys[] = {
	{ "from", key_text, offsetof(struct custom_pair, from), "'type': 'string'",
	  "The event that starts a pair." },
	{ "to", key_text, offsetof(struct custom_pair, to), "'type': 'string'",
	  "The event that ends it." },
	{ "by", parse_by, offsetof(struct custom_pair, by),
	  "'type': 'object', 'additionalProperties': {'type': 'string'}",
	  "Fields of the first that must equal fields of the second; by default the thread." },
	{ NULL }
};

static bool is_named(const json_t *element, const char *name)
{
	return json_is_string(element) && !strcmp(json_string_value(element), name);
}

/* Makes the *@object for "FROM,TO,a,b=c". A comma inside an event's terms does not end its name. */
static struct error *parse_short_form(const char *text, json_t **object)
{
	AUTO(event_list_free) struct event_list words = { 0 };
	AUTO_JSON json_t *by = json_object();
	struct error *err = event_list_parse(text, &words);

	if (!err && (words.count < 2 || words.count > 2 + BY_MAX))
		err = error_new(ERROR_REQUEST, "a pair has two events and up to %d fields", BY_MAX);
	if (err)
		return error_hint(err, PAIR_HINT);
	for (size_t i = 2; i < words.count; i++) {
		char *to = words.items[i].name, *from = text_trim(strsep(&to, "="));

		json_object_set_new_nocheck(by, from, json_text(to ? text_trim(to) : from));
	}
	*object = json_pack(
		"{s:o, s:o, s:O, s:b}", "from", json_text(text_trim(words.items[0].name)), "to",
		json_text(text_trim(words.items[1].name)), "by", by, "adds_events", true);
	return NULL;
}

static struct error *add_element(json_t *list, const json_t *element)
{
	AUTO_JSON json_t *short_form = NULL;
	struct custom_pair custom = { 0 };
	struct error *err = NULL;
	bool on = true;

	if (strchr(json_string_value(element) ?: "", ',')) {
		err = parse_short_form(json_string_value(element), &short_form);
		pairs_read_custom(element = short_form, &custom);
	} else if (json_is_object(element)) {
		err = keys_parse(pair_keys, element, &custom, PAIR_HINT);
	} else if (!is_named(element, "runq") && !is_named(element, "offcpu")) {
		AUTO_ERROR struct error *not_a_bit = key_bit(element, &on);

		if (not_a_bit)
			return error_hint(json_expected(element, "a kind of pair"), PAIR_HINT);
		element = json_true();
	}
	if (!err && json_is_object(element) && (!custom.from || !custom.to))
		err = error_hint(error_new(ERROR_REQUEST, "a pair needs \"from\" and \"to\""),
				 PAIR_HINT);
	if (!err && json_array_size(list) == PAIRS_MAX)
		err = error_new(ERROR_REQUEST, "there are more than %d pairs", PAIRS_MAX);
	if (!err && on)
		json_array_append(list, (json_t *)element);
	return err;
}

struct error *pairs_parse_key(const json_t *value, void *field)
{
	json_t **kept = field;
	AUTO_JSON json_t *list = *kept ? json_copy(*kept) : json_array();
	struct error *err = json_is_array(value) ? NULL : add_element(list, value);

	for (size_t i = 0; !err && i < json_array_size(value); i++)
		err = error_in_index(add_element(list, json_array_get(value, i)), i);
	if (!err && json_array_size(list)) {
		json_decref(*kept);
		*kept = TAKE(list);
	}
	return err;
}

struct error *pairs_parse_flag(const char *argument, void *field)
{
	AUTO_JSON json_t *value = argument ? json_text(argument) : json_true();

	return error_hint(pairs_parse_key(value, field),
			  "write --pair, --pair=runq, --pair=offcpu or --pair=FROM,TO[,FIELD...]");
}

bool pairs_read_custom(const json_t *element, struct custom_pair *custom)
{
	*custom = (struct custom_pair){ json_string_value(json_object_get(element, "from")),
					json_string_value(json_object_get(element, "to")),
					json_object_get(element, "by"),
					json_object_get(element, "adds_events") };
	return custom->from;
}

bool pairs_bring_events(const json_t *list)
{
	struct custom_pair custom;

	for (size_t i = 0; i < json_array_size(list); i++)
		if (pairs_read_custom(json_array_get(list, i), &custom)
			    ? custom.adds_events
			    : json_is_string(json_array_get(list, i)))
			return true;
	return false;
}

void pairs_settle(struct options *options)
{
	for (size_t i = 0; i < json_array_size(options->pair); i++) {
		const json_t *element = json_array_get(options->pair, i);

		options->pairs_calls |= json_is_true(element);
		options->pairs_runq |= is_named(element, "runq");
		options->pairs_offcpu |= is_named(element, "offcpu");
	}
}

/* Adds the tracepoint @name, unless the user has listed it, perhaps to give it a filter. */
static struct error *need_event(struct builder *builder, const char *name, const char *other_keys,
				bool is_wakeup)
{
	struct events *events = &builder->request->events;
	AUTO_JSON json_t *entry = schema_literal(other_keys);
	size_t at = 0;

	while (at < events->count && strcmp(events->items[at]->tracepoint ?: "", name))
		at++;
	json_object_set_new(entry, "event", json_string(name));

	struct error *err = at < events->count ? NULL : builder_add(builder, entry, "/pair");

	if (err)
		return error_context(err, "--pair needs %s", name);

	struct event *event = events->items[at];

	event->serves_others = is_wakeup;
	if (!is_wakeup && event->named)
		event->attr.flags |= ATTR_CONTEXT_SWITCH & ~event->written.flags;

	/* A run that is not exact gives every record its thread and time anyway. */
	if (event->named && builder->options->exact)
		event->attr.flags |= ATTR_SAMPLE_ID_ALL & ~event->written.flags;
	return NULL;
}

static struct error *need_half(struct builder *builder, const char *name)
{
	const struct events *events = &builder->request->events;

	for (size_t i = 0; i < events->count; i++)
		if (call_event_is_named(name, events->items[i]->name, events->items[i]->format))
			return NULL;
	return error_context(
		builder_add_entry(builder,
				  &(struct entry){ .name = name, .target = builder->target }),
		"--pair");
}

static struct error *add_short_forms(struct builder *builder)
{
	const json_t *list = builder->options->pair;
	struct custom_pair custom;
	struct error *err = NULL;

	for (size_t i = 0; !err && i < json_array_size(list); i++)
		if (pairs_read_custom(json_array_get(list, i), &custom) && custom.adds_events)
			err = need_half(builder, custom.from) ?: need_half(builder, custom.to);
	return err;
}

static bool has_exit(const struct events *events)
{
	for (size_t i = 0; i < events->count; i++) {
		const struct event *event = events->items[i];
		struct call_half half = call_half_of(event->name, event->format, NULL, false);

		free(half.place);
		if (half.is_exit || probe_is_return(event))
			return true;
	}
	return false;
}

/* Whether @event is named uprobe:... or kprobe:..., and is at a function's start. */
static bool is_entry_probe(const struct event *event)
{
	return event->probe && event->named && attr_samples(&event->attr) &&
	       (!strncmp(event->name, "uprobe:", 7) || !strncmp(event->name, "kprobe:", 7)) &&
	       !strchr(strrchr(event->name, ':'), '+');
}

/* Beside another call's exit, a lone probe may be meant as a marker, so it gets no return probe. */
static struct error *add_return_probes(struct builder *builder)
{
	const struct events *events = &builder->request->events;
	const struct options *options = builder->options;
	const bool asks = options->pair || options->min_duration ||
			  !format_has(options->format, FORMAT_NEEDS_PAIRS);
	const size_t count = events->count;
	struct error *err = NULL;

	if (!options->pairs_calls || !asks || options->exact || has_exit(events))
		return NULL;
	for (size_t i = 0; !err && i < count; i++) {
		const struct event *event = events->items[i];

		if (!is_entry_probe(event))
			continue;

		AUTO_FREE char *name = mem_printf("%cret%s", *event->name, event->name + 1);

		err = builder_add_entry(builder,
					&(struct entry){ .name = name, .target = event->target });
		error_context(err, "a pair needs %s", name);
	}
	return err;
}

/*
 * sched_wakeup fires in the waker, which may be any task on any CPU, so it is opened CPU-wide.
 * sched_switch fires only in the outgoing task, so a task's SWITCH record tells when it comes in.
 */
struct error *pairs_add_events(struct builder *builder)
{
	static const char everywhere[] = "{'pid': -1, 'cpu': -1, 'attr': {'sample_period': 1, "
					 "'sample_type': 'TID|TIME|CPU|RAW'}}";
	const struct options *options = builder->options;
	struct error *err = add_short_forms(builder) ?: add_return_probes(builder);

	if (!err && (options->pairs_runq || options->pairs_offcpu))
		err = need_event(builder, "sched:sched_switch", "{'attr': {'sample_period': 1}}",
				 false);
	if (!err && options->pairs_runq)
		err = need_event(builder, "sched:sched_wakeup", everywhere, true);
	if (!err && options->pairs_runq)
		err = need_event(builder, "sched:sched_wakeup_new", everywhere, true);
	return err;
}
