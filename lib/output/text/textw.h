/*
 * The writer of text for people. textw_write() escapes control bytes, so the only ones that reach a
 * terminal are the writer's own colours and newlines. Blanks are held back until text follows them,
 * so no line ends in a blank.
 */
#pragma once

#include "lib/json/jsonw.h"

enum style {
	STYLE_PLAIN,
	STYLE_FAINT,   /* keys, offsets and unused bytes */
	STYLE_TITLE,   /* an event's name */
	STYLE_TYPE,    /* the type of a record that is not a sample */
	STYLE_TEXT,    /* text from a payload */
	STYLE_NAME,    /* a readable form or a symbol */
	STYLE_POINTER, /* the word of a __data_loc or __rel_loc field */
	STYLE_ALARM,   /* loss and errors */
};

struct textw {
	struct buffer *out;
	bool colour;
	size_t column; /* in characters, with the blanks that are held back */
	size_t blanks;
	bool in_colour;
};

void textw_write(struct textw *tw, enum style style, struct bytes text);
void textw_printf(struct textw *tw, enum style style, const char *format, ...) PRINTF(3, 4);

static inline void textw_puts(struct textw *tw, enum style style, const char *text)
{
	textw_write(tw, style, bytes_of(text));
}

/* For textw_begin(). No colour's escape sequence is longer than this. */
#define COLOUR_ROOM 8
char *textw_start_colour(char *p, enum style style);

/* Returns room for @size bytes that need no escaping. Write them, then call textw_end(). */
static inline char *textw_begin(struct textw *tw, enum style style, size_t size)
{
	char *p = buffer_reserve(tw->out, tw->blanks + size + 2 * COLOUR_ROOM);

	for (size_t i = 0, blanks = tw->blanks; i < blanks; i += 8)
		put_literal(p + i, "        ");
	p += tw->blanks;
	tw->blanks = 0;
	tw->in_colour = tw->colour && style != STYLE_PLAIN;
	return tw->out->pos = tw->in_colour ? textw_start_colour(p, style) : p;
}

void textw_end(struct textw *tw, char *end);

/* A quicker textw_end(), for ASCII. */
static inline void textw_end_ascii(struct textw *tw, char *end)
{
	tw->column += end - tw->out->pos;
	tw->out->pos = tw->in_colour ? put_literal(end, "\033[0m") : end;
}

static inline void textw_skip(struct textw *tw, size_t blanks)
{
	tw->column += blanks;
	tw->blanks += blanks;
}

/* Moves on to @column, unless the line is already past it. */
void textw_move(struct textw *tw, size_t column);

void textw_end_line(struct textw *tw);

/* The columns that textw_puts() would take. */
size_t textw_measure(const char *text);
