#include "lib/base/buffer.h"

void buffer_grow(struct buffer *b, size_t size)
{
	size_t used = buffer_size(b);
	size_t capacity = max_u64(2 * (used + size), 256);

	b->start = mem_resize(b->start, capacity);
	b->pos = b->start + used;
	b->end = b->start + capacity;
}

void buffer_free(struct buffer *b)
{
	free(b->start);
	b->start = b->pos = b->end = NULL;
}

void buffer_printf(struct buffer *b, const char *format, ...)
{
	AUTO_FREE char *text = MEM_FORMAT_ARGS(format);

	buffer_puts(b, text);
}

char *buffer_take_string(struct buffer *b)
{
	*buffer_reserve(b, 1) = '\0';
	b->pos = b->end = NULL;
	return TAKE(b->start);
}
