#include "cmd/text/pen.h"

#include "lib/base/utf8.h"

static const char *const colours[] = {
	[INK_FAINT] = "\033[2m",    [INK_TITLE] = "\033[1m", [INK_TYPE] = "\033[35m",
	[INK_TEXT] = "\033[32m",    [INK_NAME] = "\033[36m", [INK_POINTER] = "\033[33m",
	[INK_ALARM] = "\033[1;31m",
};

static size_t count_characters(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += (*text & 0xc0) != 0x80;
	return count;
}

void pen_write(struct pen *pen, enum ink ink, struct bytes text)
{
	if (!text.size)
		return;

	AUTO_FREE char *safe = utf8_printable(text);
	const char *colour = pen->colour ? colours[ink] : NULL;

	for (; pen->blanks; pen->blanks--)
		jsonw_literal(pen->out, " ");
	if (colour)
		jsonw_raw(pen->out, colour, strlen(colour));
	jsonw_raw(pen->out, safe, strlen(safe));
	if (colour)
		jsonw_literal(pen->out, "\033[0m");
	pen->column += count_characters(safe);
}

void pen_printf(struct pen *pen, enum ink ink, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	AUTO_FREE char *text = mem_vprintf(format, args);
	va_end(args);
	pen_puts(pen, ink, text);
}

void pen_skip(struct pen *pen, size_t blanks)
{
	pen->column += blanks;
	pen->blanks += blanks;
}

void pen_move(struct pen *pen, size_t column)
{
	if (column > pen->column)
		pen_skip(pen, column - pen->column);
}

void pen_end_line(struct pen *pen)
{
	jsonw_literal(pen->out, "\n");
	pen->column = pen->blanks = 0;
}

size_t pen_measure(const char *text)
{
	AUTO_FREE char *safe = utf8_printable(bytes_of(text));

	return count_characters(safe);
}
