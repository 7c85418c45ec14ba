#include "lib/inspect/doctor_text.h"

#include "lib/base/utf8.h"

static const char *text_at(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static s64 number_at(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

static void show_host(struct buffer *w, const json_t *report)
{
	const json_t *tracefs = json_object_get(report, "tracefs");
	const json_t *memory = json_object_get(report, "locked_memory"), *value;
	const char *key, *place = text_at(tracefs, text_at(tracefs, "where") ? "where" : "message");
	AUTO_FREE char *where = utf8_printable(bytes_of(place));
	size_t i, held = 0;

	buffer_printf(w, "kernel         %s, with an attr of %lld bytes\n",
		      text_at(report, "kernel"), number_at(report, "attr_size"));
	buffer_printf(w, "paranoid       %lld\ncapabilities  ", number_at(report, "paranoid"));
	json_object_foreach(json_object_get(report, "capabilities"), key, value)
		if (json_is_true(value) && ++held)
			buffer_printf(w, " %s", key);
	buffer_printf(w, "%s\ntracefs        %s\nPMUs          ", held ? "" : " none", where);
	json_array_foreach(json_object_get(report, "pmus"), i, value)
		buffer_printf(w, " %s", text_at(value, "name"));
	if (json_object_get(memory, "budget_kb"))
		buffer_printf(w, "\nlocked memory  %lld KiB for all rings\n\n",
			      number_at(memory, "budget_kb"));
	else
		buffer_printf(w, "\nlocked memory  unlimited\n\n");
}

static void show_abilities(struct buffer *w, const json_t *report, bool colour)
{
	const json_t *ability;
	size_t i;

	json_array_foreach(json_object_get(report, "can"), i, ability) {
		const char *fix = text_at(ability, "fix");

		buffer_printf(w, "%s%-4s%s %-20s %s\n",
			      !colour ? ""
			      : fix   ? "\033[31m"
				      : "\033[32m",
			      fix ? "no" : "yes", colour ? "\033[m" : "", text_at(ability, "name"),
			      text_at(ability, "what"));
		if (fix)
			buffer_printf(w, "%25s %s: %s\n", "", text_at(ability, "errno"), fix);
	}
}

static void show_stale_probes(struct buffer *w, const json_t *report)
{
	const json_t *names = json_object_get(report, "stale_probes"), *name;
	size_t i;

	if (json_array_size(names))
		buffer_puts(w, "\nA run that was killed has left these probes defined in tracefs. "
			       "The next run as root removes them.\n");
	json_array_foreach(names, i, name) {
		AUTO_FREE char *printable = utf8_printable(bytes_of(json_string_value(name)));

		buffer_printf(w, "  %s\n", printable);
	}
}

void doctor_write_text(struct buffer *w, const json_t *report, bool colour)
{
	show_host(w, report);
	show_abilities(w, report, colour);
	show_stale_probes(w, report);
}
