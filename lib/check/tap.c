#include "lib/check/tap.h"

#include "lib/base/utf8.h"

#define NOTE_LIMIT 2000

/* Writes @length bytes on one line, escaping control characters as --text does. */
static void put_text(struct buffer *w, const char *text, size_t length, bool in_name)
{
	AUTO_BUFFER struct buffer line = { 0 };

	for (const char *p = text; p < text + length; p++) {
		if (in_name && (*p == '#' || *p == '\\'))
			buffer_literal(&line, "\\");
		buffer_add(&line, strchr("\t\n\r", *p) ? " " : p, 1);
	}

	AUTO_FREE char *printable = utf8_printable(buffer_view(&line));

	buffer_puts(w, printable);
}

/* Starts a line of a point or a note, and returns where to write the rest. */
static struct buffer *start_line(struct tap *tap)
{
	if (!tap->is_ktap)
		return &tap->output->w;
	buffer_literal(&tap->held, "  ");
	return &tap->held;
}

static void end_line(struct tap *tap, struct buffer *w)
{
	buffer_literal(w, "\n");
	output_flush(tap->output);
}

void tap_begin(struct tap *tap, struct output *output, bool is_ktap, size_t file_count)
{
	*tap = (struct tap){ output, is_ktap, .names = json_object() };
	output_begin(output);
	if (is_ktap)
		buffer_printf(&output->w, "KTAP version 1\n1..%zu", file_count);
	else
		buffer_literal(&output->w, "TAP version 13");
	end_line(tap, &output->w);
}

static unsigned int sum(const unsigned int counts[TAP_RESULT_COUNT])
{
	return counts[TAP_PASSED] + counts[TAP_FAILED] + counts[TAP_SKIPPED] +
	       counts[TAP_KNOWN_FAILURE];
}

/* KTAP has no escapes, and a # would end the name. */
static void put_name(const struct tap *tap, struct buffer *w, const char *name)
{
	AUTO_FREE char *copy = mem_strdup(name);

	for (char *hash = copy; tap->is_ktap && (hash = strchr(hash, '#'));)
		*hash = '_';
	put_text(w, copy, strlen(copy), !tap->is_ktap);
}

static char *unique_name(struct tap *tap, const char *title, const char *that)
{
	char *name = mem_printf("%s: %s", title, that);

	for (json_t *uses; (uses = json_object_get(tap->names, name));) {
		json_integer_set(uses, json_integer_value(uses) + 1);
		mem_append(&name, " (%lld)", json_integer_value(uses));
	}
	json_object_set_new_nocheck(tap->names, name, json_integer(1));
	return name;
}

void tap_point(struct tap *tap, enum tap_result result, const char *title, const char *that,
	       const char *reason)
{
	AUTO_FREE char *name = unique_name(tap, title, that);
	bool is_ok = result != TAP_FAILED && (result != TAP_KNOWN_FAILURE || tap->is_ktap);
	struct buffer *w = start_line(tap);

	tap->totals[result]++;
	tap->of_file[result]++;
	buffer_printf(w, "%s %u %s", is_ok ? "ok" : "not ok",
		      sum(tap->is_ktap ? tap->of_file : tap->totals), tap->is_ktap ? "" : "- ");
	put_name(tap, w, name);
	if (reason && (result != TAP_PASSED || !tap->is_ktap)) {
		buffer_printf(w, " # %s ",
			      result == TAP_SKIPPED ? "SKIP"
			      : tap->is_ktap	    ? "XFAIL"
						    : "TODO");
		put_text(w, reason, strlen(reason), false);
	}
	end_line(tap, w);
}

void tap_note(struct tap *tap, const char *label, const char *text)
{
	for (; text && *text; label = "") {
		size_t length = strcspn(text, "\n");
		struct buffer *w = start_line(tap);

		buffer_printf(w, "# %9s%c ", label, *label ? ':' : ' ');
		put_text(w, text, length, false);
		end_line(tap, w);
		text += length + !!text[length];
	}
}

void tap_note_start(struct tap *tap, const char *label, const char *text)
{
	AUTO_FREE char *start = text ? mem_strndup(text, strnlen(text, NOTE_LIMIT)) : NULL;

	if (start && text[strlen(start)])
		mem_append(&start, "...");
	tap_note(tap, label, start);
}

void tap_end_file(struct tap *tap, const char *path)
{
	struct buffer *w = &tap->output->w;

	if (!tap->is_ktap)
		return;
	buffer_literal(w, "  KTAP version 1\n  # Subtest: ");
	put_name(tap, w, path);
	buffer_printf(w, "\n  1..%u\n", sum(tap->of_file));
	if (buffer_size(&tap->held))
		buffer_add(w, tap->held.start, buffer_size(&tap->held));
	buffer_printf(w, "%s %u ", tap->of_file[TAP_FAILED] ? "not ok" : "ok", ++tap->files);
	put_name(tap, w, path);
	buffer_puts(w, tap->of_file[TAP_SKIPPED] == sum(tap->of_file) ? " # SKIP" : "");
	end_line(tap, w);
	buffer_clear(&tap->held);
	memset(tap->of_file, 0, sizeof(tap->of_file));
}

void tap_end(struct tap *tap)
{
	const unsigned int *totals = tap->totals;
	struct buffer *w = &tap->output->w;

	if (!tap->is_ktap)
		buffer_printf(w, "1..%u\n", sum(totals));
	buffer_printf(w, "# %u passed, %u failed, %u skipped", totals[TAP_PASSED],
		      totals[TAP_FAILED], totals[TAP_SKIPPED]);
	if (totals[TAP_KNOWN_FAILURE])
		buffer_printf(w, ", %u known to fail", totals[TAP_KNOWN_FAILURE]);
	end_line(tap, w);
	buffer_free(&tap->held);
	json_decref(TAKE(tap->names));
}
