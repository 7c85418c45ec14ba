/*
 * A bounds-checked reader of bytes in host order. A read past the end yields
 * zeros and sets ->overrun for good, so a parser reads a whole structure and
 * checks once.
 */
#pragma once

#include <string.h>

#include "lib/base/types.h"

struct cursor {
	const u8 *pos, *end;
	bool overrun;
};

/* Unaligned loads, for bytes whose bounds are already checked. */
static inline u16 load_u16(const void *at)
{
	u16 value;

	memcpy(&value, at, sizeof(value));
	return value;
}

static inline u32 load_u32(const void *at)
{
	u32 value;

	memcpy(&value, at, sizeof(value));
	return value;
}

static inline u64 load_u64(const void *at)
{
	u64 value;

	memcpy(&value, at, sizeof(value));
	return value;
}

static inline struct cursor cursor_over(struct bytes bytes)
{
	return (struct cursor){ bytes.data, bytes.data ? bytes.data + bytes.size : NULL, false };
}

static inline size_t cursor_left(const struct cursor *c)
{
	return c->end - c->pos;
}

/* Takes @count elements of @size bytes each. Returns an empty view on overrun. */
static inline struct bytes cursor_array(struct cursor *c, u64 count, size_t size)
{
	struct bytes taken = { c->pos, 0 };
	u64 total;

	if (unlikely(__builtin_mul_overflow(count, size, &total) || total > cursor_left(c))) {
		c->overrun = true;
		c->pos = c->end;
	} else if (total) {
		taken.size = total;
		c->pos += total;
	}
	return taken;
}

static inline struct bytes cursor_bytes(struct cursor *c, u64 size)
{
	return cursor_array(c, size, 1);
}

/* Skips @size bytes, at most 8, and returns their address; on overrun, the address of zeros. */
static inline const u8 *cursor_number(struct cursor *c, size_t size)
{
	static const u8 zeros[8];

	if (unlikely(cursor_left(c) < size)) {
		c->overrun = true;
		c->pos = c->end;
		return zeros;
	}
	c->pos += size;
	return c->pos - size;
}

static inline u8 cursor_u8(struct cursor *c)
{
	return *cursor_number(c, 1);
}

static inline u16 cursor_u16(struct cursor *c)
{
	return load_u16(cursor_number(c, 2));
}

static inline u32 cursor_u32(struct cursor *c)
{
	return load_u32(cursor_number(c, 4));
}

static inline u64 cursor_u64(struct cursor *c)
{
	return load_u64(cursor_number(c, 8));
}

/* An unsigned LEB128 number. One that has more bytes than @bits need is an overrun. */
static inline u64 cursor_leb128(struct cursor *c, unsigned int bits)
{
	u64 value = 0;

	for (unsigned int shift = 0; shift < bits; shift += 7) {
		u8 byte = cursor_u8(c);

		value |= (u64)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	cursor_bytes(c, UINT64_MAX);
	return 0;
}

/* @bytes up to its first NUL, or all of it. */
static inline struct bytes bytes_text(struct bytes bytes)
{
	if (bytes.size)
		bytes.size = strnlen((const char *)bytes.data, bytes.size);
	return bytes;
}

/* A NUL-terminated string; the view leaves the NUL out. */
static inline struct bytes cursor_string(struct cursor *c)
{
	struct bytes text = bytes_text((struct bytes){ c->pos, cursor_left(c) });

	cursor_bytes(c, text.size + 1);
	return text;
}
