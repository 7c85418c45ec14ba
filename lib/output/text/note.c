#include "lib/output/text/note.h"

#include "lib/output/text/step.h"
#include "lib/output/text/value.h"

/* Whole attrs would fill the screen; explain prints them. */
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
		text_write_step(tw, note);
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
