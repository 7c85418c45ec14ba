#include "lib/output/textw.h"

#include "lib/base/utf8.h"

static const char *const colours[] = {
	[STYLE_FAINT] = "\033[2m",    [STYLE_TITLE] = "\033[1m", [STYLE_TYPE] = "\033[35m",
	[STYLE_TEXT] = "\033[32m",    [STYLE_NAME] = "\033[36m", [STYLE_POINTER] = "\033[33m",
	[STYLE_ALARM] = "\033[1;31m",
};

static size_t count_characters(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += (*text & 0xc0) != 0x80;
	return count;
}

void textw_write(struct textw *tw, enum style style, struct bytes text)
{
	if (!text.size)
		return;

	AUTO_FREE char *safe = utf8_printable(text);
	const char *colour = tw->colour ? colours[style] : NULL;

	for (; tw->blanks; tw->blanks--)
		buffer_literal(tw->out, " ");
	if (colour)
		buffer_add(tw->out, colour, strlen(colour));
	buffer_add(tw->out, safe, strlen(safe));
	if (colour)
		buffer_literal(tw->out, "\033[0m");
	tw->column += count_characters(safe);
}

void textw_printf(struct textw *tw, enum style style, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	AUTO_FREE char *text = mem_vprintf(format, args);
	va_end(args);
	textw_puts(tw, style, text);
}

void textw_skip(struct textw *tw, size_t blanks)
{
	tw->column += blanks;
	tw->blanks += blanks;
}

void textw_move(struct textw *tw, size_t column)
{
	if (column > tw->column)
		textw_skip(tw, column - tw->column);
}

void textw_end_line(struct textw *tw)
{
	buffer_literal(tw->out, "\n");
	tw->column = tw->blanks = 0;
}

size_t textw_measure(const char *text)
{
	AUTO_FREE char *safe = utf8_printable(bytes_of(text));

	return count_characters(safe);
}
