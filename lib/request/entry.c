#include "lib/request/entry.h"

#include <string.h>

#include "lib/abi/fields.h"
#include "lib/request/key_values.h"
#include "options.h"

/* Bounds memory, since an entry's strings are copied for each match of a glob. */
#define TEXT_MAX 8192

static struct error *parse_text(const json_t *value, void *field)
{
	if (!json_is_string(value))
		return json_expected(value, "a string");
	if (json_string_length(value) > TEXT_MAX)
		return error_hint(error_new(ERROR_REQUEST,
					    "the text has %zu bytes, and the limit is %d",
					    json_string_length(value), TEXT_MAX),
				  "shorten it");
	*(const char **)field = json_string_value(value);
	return NULL;
}

static struct error *parse_enable(const json_t *value, void *field)
{
	bool enable = true;
	struct error *err = number_from_json_bit(value, &enable);

	*(bool *)field = !enable;
	return err;
}

static struct error *parse_args(const json_t *value, void *field)
{
	return json_is_object(value)
		       ? key_any(value, field)
		       : json_expected(value, "an object of names and values to fetch");
}

#define AT(member) offsetof(struct entry, member)
#define TEXT(member) parse_text, AT(member), "'type': 'string'"

const struct key event_keys[] = {
	{ "event", TEXT(name), "A perf-style name, which brings defaults." },
	{ "attr", key_any, AT(attr), SCHEMA_REF("attr"),
	  "The fields of perf_event_attr; they override those defaults." },
	{ "args", parse_args, AT(args),
	  "'type': 'object', 'additionalProperties': {'type': 'string'}",
	  "A probe's arguments by name, such as {\"fd\": \"$arg1:s32\"}." },
	{ "name", TEXT(label), "The event's label in the output." },
	{ "filter", TEXT(filter), "A kernel filter; $PID is the command's pid." },
	{ "group", TEXT(group), "A label; the first event with it leads the group." },
	{ "fallback", key_any, AT(fallback), SCHEMA_REF("event"),
	  "An event to use, with a warning, where this one is unsupported." },
	{ "enable", parse_enable, AT(stays_disabled), SCHEMA_REF("bit"),
	  "If false, perf2json never enables the event." },
	{ "pid", KEY_IDS(AT(own_target.pids)),
	  "Processes to watch, in place of the request's target." },
	{ "tid", KEY_IDS(AT(own_target.tids)),
	  "Threads to watch, in place of the request's target." },
	{ "cgroup", KEY_LIST(AT(own_target.cgroups)),
	  "Cgroups to watch, in place of the request's target." },
	{ "cpu", KEY_IDS(AT(own_target.cpus)), "CPUs to watch on, in place of the request's." },
	{ NULL }
};

bool entry_is_object(const json_t *json)
{
	return json_object_get(json, "event") || json_object_get(json, "attr");
}

struct error *entry_misplaced_key(const char *key, bool event_keys_fit, bool run_keys_fit)
{
	struct error *err = error_in_key(error_new(ERROR_REQUEST, "unknown key \"%s\"", key), key);
	struct suggestion nearest = { .typed = key };

	if (attr_field_find(key))
		return error_hint(err,
				  "it is a field of perf_event_attr, so put it inside \"attr\"");
	if (keys_find(event_keys, key))
		return error_hint(err, "it belongs to one event, so put it inside \"events\"");
	if (options_find_key(key))
		return error_hint(err, "it shapes the whole run, so put it beside \"events\"");
	if (event_keys_fit)
		keys_offer(event_keys, &nearest);
	if (run_keys_fit)
		keys_offer(option_keys, &nearest);
	return suggest_hint(&nearest, err, "`perf2json schema request` lists the keys");
}

/*
 * An object without "attr" or "event" is a bare attr. Refuse one that has a key of an event or of
 * the run, or a misspelt "attr", "event" or "events".
 */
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
		    (!keys_find(event_keys, key) && !options_find_key(key) && !nearest.best))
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

static struct error *read_keys(struct entry *entry)
{
	const json_t *value;
	const char *name;

	json_object_foreach((json_t *)entry->object, name, value) {
		const struct key *key = keys_find(event_keys, name);

		if (entry->top_level && options_find_key(name))
			continue;

		struct error *err = key ? key_parse(key, value, entry)
					: entry_misplaced_key(name, true, entry->top_level);

		if (err)
			return err;
	}
	return NULL;
}

struct error *entry_read(struct entry *entry, const json_t *json)
{
	if (json_is_string(json))
		return parse_text(json, &entry->name);
	if (!json_is_object(json))
		return json_expected(json,
				     "an event: a name, or an object with \"event\" or \"attr\"");
	if (!entry_is_object(json)) {
		entry->attr = json;
		return check_bare_attr(json);
	}
	entry->object = json;
	return read_keys(entry);
}

void entry_free(struct entry *entry)
{
	target_free(&entry->own_target);
}
