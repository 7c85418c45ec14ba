/*
 * A pen writes text for people. Everything passes through pen_write(), which
 * escapes control bytes, so the only ones that reach a terminal are the pen's
 * own colours and newlines. Blanks are held back until text follows them, so no
 * line ends in any.
 */
#pragma once

#include "lib/base/jsonw.h"

enum ink {
	INK_PLAIN,
	INK_FAINT,   /* what helps to find the way: keys, offsets, holes */
	INK_TITLE,   /* an event's name */
	INK_TYPE,    /* the type of a record that is not a sample */
	INK_TEXT,    /* text from a payload */
	INK_NAME,    /* a readable form or a symbol */
	INK_POINTER, /* dynamic data */
	INK_ALARM,   /* loss and errors */
};

struct pen {
	struct jsonw *out;
	bool colour;
	size_t column; /* in characters, with the blanks that are held back */
	size_t blanks;
};

void pen_write(struct pen *pen, enum ink ink, struct bytes text);
void pen_printf(struct pen *pen, enum ink ink, const char *format, ...) PRINTF(3, 4);

static inline void pen_puts(struct pen *pen, enum ink ink, const char *text)
{
	pen_write(pen, ink, bytes_of(text));
}

void pen_skip(struct pen *pen, size_t blanks);

/* Moves on to @column, unless the pen is already past it. */
void pen_move(struct pen *pen, size_t column);

void pen_end_line(struct pen *pen);

/* The columns that pen_puts() would take. */
size_t pen_measure(const char *text);
