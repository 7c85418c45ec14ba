#include "lib/output/text/note.h"

#include "lib/output/text/value.h"

static bool is_among(const char *key, const char *const *keys)
{
	while (*keys && strcmp(*keys, key))
		keys++;
	return *keys;
}

static void write_json(struct textw *tw, const json_t *json)
{
	AUTO_FREE char *text = json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY);

	if (json_is_string(json))
		text_write_string(tw, STYLE_TEXT, bytes_of(json_string_value(json)));
	else if (text)
		text_write_bare(tw, STYLE_PLAIN, bytes_of(text));
}

static void write_arguments(struct textw *tw, const struct note *note)
{
	static const char *const not_arguments[] = { "do", "event", "expect",  "that", "todo",
						     "in", "steps", "handler", NULL };
	const char *key, *separator = note->event ? ", " : "";
	json_t *argument;

	textw_puts(tw, STYLE_PLAIN, "(");
	if (note->event)
		text_write_bare(tw, STYLE_TITLE, bytes_of(note->event));
	json_object_foreach((json_t *)note->step, key, argument) {
		if (is_among(key, not_arguments))
			continue;
		textw_printf(tw, STYLE_FAINT, "%s%s=", separator, key);
		write_json(tw, argument);
		separator = ", ";
	}
	textw_puts(tw, STYLE_PLAIN, ")");
}

/*
 * Writes a script's step as the call that it is:
 *
 *     # STEP 4 period(page-faults, value=0) = -1 errno=EINVAL message="..." hint="..."
 */
static void write_step(struct textw *tw, const struct note *note)
{
	static const char *const placed[] = { "step", "inner", "do", "ret", "unmet", NULL };
	const struct value *record = note->members, *inner = value_member(record, "inner");

	textw_printf(tw, STYLE_TYPE, "# %s %llu", note->type, value_member(record, "step")->number);
	if (inner)
		value_for_each(position, inner)
			textw_printf(tw, STYLE_TYPE, ".%llu", position->number);
	textw_puts(tw, STYLE_TYPE, " ");
	text_write_bare(tw, STYLE_NAME, value_member(record, "do")->bytes);
	write_arguments(tw, note);
	textw_puts(tw, STYLE_FAINT, " = ");
	text_write_value(tw, value_member(record, "ret"), 0);
	value_for_each(member, record)
		if (!is_among(member->key, placed))
			text_write_member(tw, member, 0);
	if (!value_member(record, "unmet"))
		return;
	textw_puts(tw, STYLE_ALARM, " unmet=true");
	text_write_key(tw, "expect");
	write_json(tw, json_object_get(note->step, "expect"));
}

/* Writes only the names of START's events, since their attrs would fill the screen. */
static void write_event_names(struct textw *tw, const struct value *events)
{
	text_write_key(tw, events->key);
	textw_puts(tw, STYLE_PLAIN, "[");
	value_for_each(event, events) {
		textw_puts(tw, STYLE_PLAIN, event > events + 1 ? "," : "");
		text_write_value(tw, value_member(event, "name"), 0);
	}
	textw_puts(tw, STYLE_PLAIN, "]");
}

void text_write_note(struct textw *tw, const struct note *note, u64 origin)
{
	bool is_trouble = !strcmp(note->type, "WARNING") || !strcmp(note->type, "ERROR");

	if (note->step) {
		write_step(tw, note);
		return;
	}
	textw_printf(tw, is_trouble ? STYLE_ALARM : STYLE_TYPE, "# %s", note->type);
	if (note->event) {
		text_write_key(tw, "event");
		text_write_string(tw, STYLE_TEXT, bytes_of(note->event));
	}
	value_for_each(member, note->members) {
		if (!strcmp(note->type, "START") && !strcmp(member->key, "events"))
			write_event_names(tw, member);
		else
			text_write_member(tw, member, origin);
	}
}
