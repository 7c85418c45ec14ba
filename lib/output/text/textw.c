#include "lib/output/text/textw.h"

#include "lib/base/utf8.h"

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

char *textw_start_colour(char *p, enum style style)
{
	return stpcpy(p, colours[style]);
}

void textw_end(struct textw *tw, char *end)
{
	tw->column -= end - tw->out->pos - count_characters(tw->out->pos, end);
	textw_end_ascii(tw, end);
}

void textw_write(struct textw *tw, enum style style, struct bytes text)
{
	if (!text.size)
		return;

	char *p = textw_begin(tw, style, UTF8_ESCAPE_SIZE * text.size);

	if (utf8_is_plain(text))
		textw_end_ascii(tw, put_raw(p, text.data, text.size));
	else
		textw_end(tw, utf8_put_printable(p, text));
}

void textw_printf(struct textw *tw, enum style style, const char *format, ...)
{
	AUTO_FREE char *text = MEM_FORMAT_ARGS(format);

	textw_puts(tw, style, text);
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
