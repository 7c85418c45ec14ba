/* Adds numbers, text and record headers of a recording to a buffer, in host byte order. */
#pragma once

#include "lib/abi/perf.h"
#include "lib/base/buffer.h"

#define RECORD_MAX_SIZE 0xfff8

static inline void encode_u32(struct buffer *out, u32 value)
{
	buffer_add(out, &value, sizeof(value));
}

static inline void encode_u64(struct buffer *out, u64 value)
{
	buffer_add(out, &value, sizeof(value));
}

static inline void encode_bytes(struct buffer *out, struct bytes bytes)
{
	if (bytes.size)
		buffer_add(out, bytes.data, bytes.size);
}

static inline void encode_zeros(struct buffer *out, size_t size)
{
	memset(buffer_reserve(out, size), 0, size);
	out->pos += size;
}

/* The size of @text with at least one NUL after it, in whole words. */
static inline size_t encode_padded_size(const char *text)
{
	return (strlen(text) + 8) & ~7UL;
}

static inline void encode_padded(struct buffer *out, const char *text)
{
	buffer_puts(out, text);
	encode_zeros(out, encode_padded_size(text) - strlen(text));
}

/* Begins a record that has @size bytes after its header. */
static inline void encode_header(struct buffer *out, u32 type, u16 misc, size_t size)
{
	struct record_header header = { type, misc, sizeof(header) + size };

	buffer_add(out, &header, sizeof(header));
}
