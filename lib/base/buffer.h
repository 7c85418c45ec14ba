/* A byte array that grows at its end. A zeroed struct buffer is empty. */
#pragma once

#include <string.h>

#include "lib/base/mem.h"

struct buffer {
	char *start, *pos, *end;
};

void buffer_grow(struct buffer *b, size_t size);
void buffer_free(struct buffer *b);

#define AUTO_BUFFER AUTO(buffer_free)

static inline size_t buffer_size(const struct buffer *b)
{
	return b->pos - b->start;
}

/* The contents, which last until the buffer next grows. */
static inline struct bytes buffer_view(const struct buffer *b)
{
	return (struct bytes){ (const u8 *)b->start, buffer_size(b) };
}

/* Empties the buffer, and keeps its memory. */
static inline void buffer_clear(struct buffer *b)
{
	b->pos = b->start;
}

/* Makes room for more than @size bytes. Write them at the result, then move ->pos past them. */
static inline char *buffer_reserve(struct buffer *b, size_t size)
{
	if (unlikely((size_t)(b->end - b->pos) <= size))
		buffer_grow(b, size);
	return b->pos;
}

/* Writes into room that has been reserved, and returns the new position. */
static inline char *put_raw(char *p, const void *data, size_t size)
{
	memcpy(p, data, size);
	return p + size;
}

#define put_literal(p, text) put_raw(p, text, sizeof(text) - 1)

static inline void buffer_add(struct buffer *b, const void *data, size_t size)
{
	b->pos = put_raw(buffer_reserve(b, size), data, size);
}

static inline void buffer_puts(struct buffer *b, const char *text)
{
	buffer_add(b, text, strlen(text));
}

#define buffer_literal(b, text) buffer_add(b, text, sizeof(text) - 1)

void buffer_printf(struct buffer *b, const char *format, ...) PRINTF(2, 3);

/* Gives the contents to the caller as a C string, and leaves the buffer empty. */
MEM_RESULT char *buffer_take_string(struct buffer *b);
