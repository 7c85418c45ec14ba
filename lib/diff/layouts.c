#include "lib/diff/layouts.h"

#include <fnmatch.h>

#include "lib/base/suggest.h"

struct comparison {
	json_t *events[SIDES]; /* by event, an object of its fields by name */
	const struct strings *fields;
	bool names_events;
	json_t *differences;
};

static const char *text_at(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static json_int_t number_at(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

static struct error *read_layout(json_t *line, void *events)
{
	AUTO_JSON json_t *by_name = json_object();
	const char *event, *name, *type, *kind;
	json_t *fields, *field;
	json_int_t offset, size;
	int is_signed;
	size_t i;

	if (json_unpack(line, "{ss so}", "event", &event, "fields", &fields) ||
	    !json_is_array(fields))
		return error_hint(error_new(ERROR_REQUEST, "this is not a line of describe"),
				  "save layouts with `perf2json describe`; to compare the lines of "
				  "explain with a kernel, add -f REQUEST");
	json_array_foreach(fields, i, field) {
		if (json_unpack(field, "{ss ss sI sI sb ss}", "name", &name, "type", &type,
				"offset", &offset, "size", &size, "signed", &is_signed, "json",
				&kind))
			return error_new(ERROR_REQUEST,
					 "a field of %s lacks a key that describe prints", event);
		json_object_set(by_name, name, field);
	}
	if (json_object_get(events, event) && !json_equal(json_object_get(events, event), by_name))
		return error_hint(error_new(ERROR_REQUEST, "%s has a second layout", event),
				  "save each kernel's lines in a file of its own");
	json_object_set(events, event, by_name);
	return NULL;
}

/* The glob for "SYSTEM:EVENT" that @operand stands for, as in describe. */
static char *event_glob(const char *operand)
{
	const size_t prefix = strlen("tracepoint:");

	if (!strncmp(operand, "tracepoint:", prefix) && strchr(operand + prefix, ':'))
		operand += prefix;

	char *glob = mem_printf("%s%s", strpbrk(operand, ":/") ? "" : "*:", operand);

	*strpbrk(glob, ":/") = ':';
	return glob;
}

/* Adds the events of either side that @operand matches to the keys of @selected. */
static struct error *select_events(const struct comparison *c, const char *operand,
				   json_t *selected)
{
	AUTO_FREE char *glob = event_glob(operand);
	struct suggestion nearest = { .typed = operand };
	bool matches = false;
	const char *event;
	json_t *fields;

	for (size_t side = 0; side < SIDES; side++)
		json_object_foreach(c->events[side], event, fields)
			if (!fnmatch(glob, event, 0))
				matches = !json_object_set(selected, event, json_true());
	if (matches)
		return NULL;
	for (size_t side = 0; side < SIDES; side++)
		json_object_foreach(c->events[side], event, fields)
			suggest_offer(&nearest, event);
	return suggest_hint(
		&nearest, error_new(ERROR_REQUEST, "neither side has a tracepoint \"%s\"", operand),
		"write SYSTEM:EVENT, or a glob");
}

/* --fields may name a field as a run does, with "raw." before it. */
static const char *payload_name(const char *field)
{
	return strncmp(field, "raw.", 4) ? field : field + 4;
}

static struct error *vet_field(const struct comparison *c, const struct strings *events,
			       const char *wanted)
{
	struct suggestion nearest = { .typed = wanted };
	const char *name;
	json_t *field;

	for (size_t i = 0; i < events->count; i++) {
		for (size_t side = 0; side < SIDES; side++) {
			json_t *fields = json_object_get(c->events[side], events->items[i]);

			if (json_object_get(fields, wanted))
				return NULL;
			json_object_foreach(fields, name, field)
				suggest_offer(&nearest, name);
		}
	}
	return suggest_hint(
		&nearest,
		error_new(ERROR_REQUEST,
			  "--fields: on neither side do these events have a field \"%s\"", wanted),
		"name fields as `perf2json describe` does");
}

static bool wants_field(const struct comparison *c, const char *name)
{
	for (size_t i = 0; i < c->fields->count; i++)
		if (!strcmp(payload_name(c->fields->items[i]), name))
			return true;
	return !c->fields->count;
}

/* The length of an array is left out, since a kernel may give it as a number or as a constant. */
static char *element_type(const json_t *field)
{
	char *type = mem_strdup(text_at(field, "type"));
	char *length = strchr(type, '[');

	if (length && length[1] != ']')
		length[1] = '\0';
	return type;
}

/*
 * The sign of a text field is ignored. It changed in every such field when the kernel made char
 * unsigned.
 */
static bool is_retyped(const json_t *old, const json_t *new)
{
	AUTO_FREE char *old_type = element_type(old);
	AUTO_FREE char *new_type = element_type(new);

	return strcmp(old_type, new_type) || number_at(old, "size") != number_at(new, "size") ||
	       (strcmp(text_at(old, "json"), "text") &&
		!json_equal(json_object_get(old, "signed"), json_object_get(new, "signed")));
}

static json_t *field_json(const json_t *field)
{
	return !field ? NULL
		      : json_pack("{ss sI sI sO}", "type", text_at(field, "type"), "offset",
				  number_at(field, "offset"), "size", number_at(field, "size"),
				  "signed", json_object_get(field, "signed"));
}

static json_t *event_json(json_t *fields)
{
	json_t *names = fields ? json_array() : NULL, *field;
	const char *name;

	json_object_foreach(fields, name, field)
		json_array_append_new(names, json_string(name));
	return names ? json_pack("{so}", "fields", names) : NULL;
}

/* Takes ownership of @old and @new. */
static void add_line(const struct comparison *c, const char *event, const char *field,
		     const char *change, json_t *old, json_t *new)
{
	json_array_append_new(c->differences,
			      json_pack("{ss ss? ss so? so?}", "event", event, "field", field,
					"change", change, "old", old, "new", new));
}

static void compare_field(const struct comparison *c, const char *event, const char *name,
			  const json_t *old, const json_t *new)
{
	if (!wants_field(c, name))
		return;
	if (!old || !new) {
		add_line(c, event, name, old ? "removed" : "added", field_json(old),
			 field_json(new));
		return;
	}
	if (number_at(old, "offset") != number_at(new, "offset"))
		add_line(c, event, name, "moved", field_json(old), field_json(new));
	if (is_retyped(old, new))
		add_line(c, event, name, "retyped", field_json(old), field_json(new));
}

static void compare_event(const struct comparison *c, const char *event)
{
	json_t *old = json_object_get(c->events[0], event), *field;
	json_t *new = json_object_get(c->events[1], event);
	bool is_wanted = c->names_events || !c->fields->count;
	const char *name;

	if (!old || !new) {
		json_object_foreach(old ?: new, name, field)
			is_wanted |= wants_field(c, name);
		if (is_wanted)
			add_line(c, event, NULL, old ? "removed" : "added", event_json(old),
				 event_json(new));
		return;
	}
	json_object_foreach(old, name, field)
		compare_field(c, event, name, field, json_object_get(new, name));
	json_object_foreach(new, name, field)
		if (!json_object_get(old, name))
			compare_field(c, event, name, NULL, field);
}

struct error *layouts_compare(const struct side sides[SIDES], const struct strings *events,
			      const struct strings *fields, json_t *differences)
{
	AUTO_JSON json_t *old = json_object();
	AUTO_JSON json_t *new = json_object();
	AUTO_JSON json_t *selected = json_object();
	AUTO_STRINGS struct strings names = { 0 };
	struct comparison c = { { old, new }, fields, events->count, differences };
	struct error *err =
		side_visit(&sides[0], read_layout, old) ?: side_visit(&sides[1], read_layout, new);
	const char *name;
	json_t *value;

	if (!err && !events->count)
		err = select_events(&c, "*", selected);
	for (size_t i = 0; !err && i < events->count; i++)
		err = select_events(&c, events->items[i], selected);
	json_object_foreach(selected, name, value)
		strings_add(&names, mem_strdup(name));
	strings_sort(&names);
	for (size_t i = 0; !err && i < fields->count; i++)
		err = vet_field(&c, &names, payload_name(fields->items[i]));
	for (size_t i = 0; !err && i < names.count; i++)
		compare_event(&c, names.items[i]);
	return err;
}

static void write_type(struct textw *tw, const json_t *field)
{
	textw_printf(tw, STYLE_TYPE, "%s", text_at(field, "type"));
	textw_printf(tw, STYLE_FAINT, " (size %lld, %s)", number_at(field, "size"),
		     json_is_true(json_object_get(field, "signed")) ? "signed" : "unsigned");
}

void layouts_write_text(struct textw *tw, const json_t *difference)
{
	const json_t *old = json_object_get(difference, "old");
	const json_t *new = json_object_get(difference, "new");
	const json_t *only = json_is_null(old) ? new : old;
	const char *field = text_at(difference, "field"), *change = text_at(difference, "change");

	textw_printf(tw, strcmp(change, "added") ? STYLE_ALARM : STYLE_PLAIN, "%s", change);
	textw_move(tw, strlen("retyped  "));
	textw_puts(tw, STYLE_TITLE, text_at(difference, "event"));
	if (!field)
		return;
	textw_printf(tw, STYLE_PLAIN, " %s: ", field);
	if (!strcmp(change, "moved")) {
		textw_printf(tw, STYLE_PLAIN, "offset %lld -> %lld", number_at(old, "offset"),
			     number_at(new, "offset"));
		return;
	}
	write_type(tw, only);
	if (strcmp(change, "retyped")) {
		textw_printf(tw, STYLE_PLAIN, " at offset %lld", number_at(only, "offset"));
		return;
	}
	textw_puts(tw, STYLE_PLAIN, " -> ");
	write_type(tw, new);
}
