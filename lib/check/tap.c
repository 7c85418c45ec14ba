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

static void end_line(struct tap *tap)
{
	buffer_literal(&tap->output->w, "\n");
	output_flush(tap->output);
}

void tap_begin(struct tap *tap, struct output *output)
{
	*tap = (struct tap){ .output = output };
	output_begin(output);
	buffer_literal(&output->w, "TAP version 13");
	end_line(tap);
}

static unsigned int points(const struct tap *tap)
{
	return tap->passed + tap->failed + tap->skipped;
}

static void put_point(struct tap *tap, const char *status, const char *title, const char *that)
{
	AUTO_FREE char *name = that ? mem_printf("%s: %s", title, that) : mem_strdup(title);

	buffer_printf(&tap->output->w, "%s %u - ", status, points(tap));
	put_text(&tap->output->w, name, strlen(name), true);
}

void tap_pass(struct tap *tap, const char *title, const char *that)
{
	tap->passed++;
	put_point(tap, "ok", title, that);
	end_line(tap);
}

void tap_fail(struct tap *tap, const char *title, const char *that)
{
	tap->failed++;
	put_point(tap, "not ok", title, that);
	end_line(tap);
}

void tap_skip(struct tap *tap, const char *title, const char *that, const char *reason)
{
	tap->skipped++;
	put_point(tap, "ok", title, that);
	buffer_literal(&tap->output->w, " # SKIP ");
	put_text(&tap->output->w, reason, strlen(reason), false);
	end_line(tap);
}

void tap_note(struct tap *tap, const char *label, const char *text)
{
	for (; text && *text; label = "") {
		size_t length = strcspn(text, "\n");

		buffer_printf(&tap->output->w, "# %9s%c ", label, *label ? ':' : ' ');
		put_text(&tap->output->w, text, length, false);
		end_line(tap);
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

void tap_blame_check(struct tap *tap)
{
	tap_note(tap, "at fault", "the check");
}

void tap_end(struct tap *tap)
{
	buffer_printf(&tap->output->w, "1..%u\n# %u passed, %u failed, %u skipped", points(tap),
		      tap->passed, tap->failed, tap->skipped);
	end_line(tap);
}
