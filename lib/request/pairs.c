#include "lib/request/pairs.h"

#include "lib/json/schema.h"
#include "lib/request/builder.h"

#define PAIRS_MAX 256
#define BY_MAX 16
#define PAIR_HINT \
	"a pair is true, \"runq\", \"offcpu\", or {\"from\": EVENT, \"to\": EVENT, \"by\": {...}}"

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

static struct error *add_element(json_t *list, const json_t *element)
{
	struct custom_pair custom = { 0 };
	struct error *err = NULL;
	bool on = true;

	if (json_is_object(element)) {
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
			  "write --pair, --pair=runq or --pair=offcpu");
}

bool pairs_read_custom(const json_t *element, struct custom_pair *custom)
{
	*custom = (struct custom_pair){ 0 };
	if (json_is_object(element))
		error_free(keys_parse(pair_keys, element, custom, PAIR_HINT));
	return custom->from;
}

bool pairs_bring_events(const json_t *list)
{
	for (size_t i = 0; i < json_array_size(list); i++)
		if (json_is_string(json_array_get(list, i)))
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

/*
 * sched_wakeup fires in the waker, which may be any task on any CPU, so it is opened CPU-wide.
 * sched_switch fires only in the outgoing task, so a task's SWITCH record tells when it comes in.
 */
struct error *pairs_add_events(struct builder *builder)
{
	static const char everywhere[] = "{'pid': -1, 'cpu': -1, 'attr': {'sample_period': 1, "
					 "'sample_type': 'TID|TIME|CPU|RAW'}}";
	const struct options *options = builder->options;
	struct error *err = NULL;

	if (options->pairs_runq || options->pairs_offcpu)
		err = need_event(builder, "sched:sched_switch", "{'attr': {'sample_period': 1}}",
				 false);
	if (!err && options->pairs_runq)
		err = need_event(builder, "sched:sched_wakeup", everywhere, true);
	if (!err && options->pairs_runq)
		err = need_event(builder, "sched:sched_wakeup_new", everywhere, true);
	return err;
}
