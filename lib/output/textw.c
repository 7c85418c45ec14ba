#include "lib/output/textw.h"

#include "lib/base/utf8.h"

/* No colour's escape sequence is longer. */
#define COLOUR_ROOM 8

static const char *const colours[] = {
	[STYLE_FAINT] = "\033[2m",    [STYLE_TITLE] = "\033[1m", [STYLE_TYPE] = "\033[35m",
	[STYLE_TEXT] = "\033[32m",    [STYLE_NAME] = "\033[36m", [STYLE_POINTER] = "\033[33m",
	[STYLE_ALARM] = "\033[1;31m",
};

static size_t count_characters(const char *text, const char *end)
{
	size_t count = 0;

	for (; text < end; text++)
		count += (*text & 0xc0) != 0x80;
	return count;
}

char *textw_begin(struct textw *tw, enum style style, size_t size)
{
	char *p = buffer_reserve(tw->out, tw->blanks + size + 2 * COLOUR_ROOM);

	for (; tw->blanks; tw->blanks--)
		*p++ = ' ';
	tw->in_colour = tw->colour && colours[style];
	return tw->out->pos = tw->in_colour ? stpcpy(p, colours[style]) : p;
}

void textw_end(struct textw *tw, char *end)
{
	tw->column += count_characters(tw->out->pos, end);
	tw->out->pos = tw->in_colour ? put_literal(end, "\033[0m") : end;
}

void textw_write(struct textw *tw, enum style style, struct bytes text)
{
	if (text.size)
		textw_end(tw, utf8_put_printable(
				      textw_begin(tw, style, UTF8_ESCAPE_SIZE * text.size), text));
}

void textw_printf(struct textw *tw, enum style style, const char *format, ...)
{
	AUTO_FREE char *text = MEM_FORMAT_ARGS(format);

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

	return count_characters(safe, strchr(safe, '\0'));
}
