/*
 * The JSON writer. Every value is written with a comma after it, and closing an
 * object, an array or a line takes the last comma back, so callers keep no
 * state. Whatever bytes go in, valid UTF-8 comes out.
 *
 * There are two levels. jsonw_*() make room for themselves. put_*() are for hot
 * loops: buffer_reserve() once, write unchecked, then store the pointer in ->pos.
 */
#pragma once

#include <jansson.h>

#include "lib/base/buffer.h"

/* No put_*() of a number needs more room than this, with its quotes and comma. */
#define PUT_NUMBER_MAX 32

#define AUTO_JSON AUTO(json_decrefp)

/* Unchecked writers. Each returns the new position. */

/* Bare digits, with no comma. */
char *put_digits(char *p, u64 value);

/*
 * Exactly eight digits, with leading zeros. They are worked out in parallel in one 64-bit word: as
 * two numbers of four digits, then four of two, then eight of one.
 */
static inline char *put_eight_digits(char *p, u32 value)
{
	u64 parts = value / 10000 | (u64)(value % 10000) << 32;
	u64 hundreds = parts * 10486 >> 20 & 0x0000007f0000007f;

	parts = hundreds | (parts - 100 * hundreds) << 16;

	u64 tens = parts * 103 >> 10 & 0x000f000f000f000f;

	parts = (tens | (parts - 10 * tens) << 8) + 0x3030303030303030;
	return put_raw(p, &parts, 8);
}

static inline char *put_unsigned(char *p, u64 value, bool quoted)
{
	if (unlikely(quoted)) {
		*p++ = '"';
		return put_literal(put_digits(p, value), "\",");
	}
	if (value < 10)
		*p++ = (char)('0' + value);
	else
		p = put_digits(p, value);
	*p++ = ',';
	return p;
}

static inline char *put_signed(char *p, s64 value, bool quoted)
{
	if (value >= 0)
		return put_unsigned(p, value, quoted);
	p = quoted ? put_literal(p, "\"-") : put_literal(p, "-");
	p = put_digits(p, -(u64)value);
	return quoted ? put_literal(p, "\",") : put_literal(p, ",");
}

/*
 * Closes an object or array by overwriting the comma after its last member, if it has one. The
 * empty asm stops the compiler from turning the branch into arithmetic, which would make every
 * later store wait for the load of p[-1].
 */
static inline char *put_close(char *p, char bracket)
{
	if (unlikely(p[-1] != ',')) {
		__asm__ volatile("");
		p++;
	}
	p[-1] = bracket;
	*p = ',';
	return p + 1;
}

/* Two lower-case digits for each byte, without quotes. */
char *put_hex(char *p, struct bytes bytes);

/*
 * Exactly 16 hex digits. Each half of a vector gets four bytes of @value, which are spread to one
 * nibble a byte, the highest first.
 */
static inline char *put_sixteen_hex(char *p, u64 value)
{
	typedef u64 words __attribute__((vector_size(16)));
	typedef signed char digits __attribute__((vector_size(16)));

	u64 swapped = __builtin_bswap64(value);
	words x = { (u32)swapped, swapped >> 32 };

	x = (x | x << 16) & 0x0000ffff0000ffff;
	x = (x | x << 8) & 0x00ff00ff00ff00ff;

	digits hex = (digits)((x >> 4 | x << 8) & 0x0f0f0f0f0f0f0f0f);

	hex += '0' + ((hex > 9) & ('a' - 10 - '0'));
	return put_raw(p, &hex, sizeof(hex));
}

/* "0x" and 16 digits, quoted. */
char *put_address(char *p, u64 value);

/* Structure. */

/* A key that is a string literal and needs no escaping. */
#define jsonw_key(w, name) buffer_literal(w, "\"" name "\":")

/* A key of any text, which is escaped. */
void jsonw_name(struct buffer *w, const char *name);

static inline void jsonw_open(struct buffer *w, char bracket)
{
	buffer_add(w, &bracket, 1);
}

static inline void jsonw_close(struct buffer *w, char bracket)
{
	w->pos = put_close(buffer_reserve(w, 2), bracket);
}

/* Closes the outermost object, which is not empty, and ends the line. */
static inline void jsonw_end_line(struct buffer *w)
{
	w->pos = put_literal(buffer_reserve(w, 1) - 1, "}\n");
}

/* Values. */

static inline void jsonw_u32(struct buffer *w, u32 value)
{
	w->pos = put_unsigned(buffer_reserve(w, PUT_NUMBER_MAX), value, false);
}

static inline void jsonw_s32(struct buffer *w, s32 value)
{
	w->pos = put_signed(buffer_reserve(w, PUT_NUMBER_MAX), value, false);
}

static inline void jsonw_u64(struct buffer *w, u64 value)
{
	w->pos = put_unsigned(buffer_reserve(w, PUT_NUMBER_MAX), value, false);
}

static inline void jsonw_s64(struct buffer *w, s64 value)
{
	w->pos = put_signed(buffer_reserve(w, PUT_NUMBER_MAX), value, false);
}

static inline void jsonw_address(struct buffer *w, u64 value)
{
	w->pos = put_address(buffer_reserve(w, PUT_NUMBER_MAX), value);
}

static inline void jsonw_bool(struct buffer *w, bool value)
{
	if (value)
		buffer_literal(w, "true,");
	else
		buffer_literal(w, "false,");
}

/* A string of lower-case hex digits. */
void jsonw_hex(struct buffer *w, struct bytes bytes);

/* An array of numbers from 0 to 255. */
void jsonw_byte_array(struct buffer *w, struct bytes bytes);

/* A string. Returns false if it was not UTF-8, and so holds a U+FFFD for each stray byte. */
bool jsonw_bytes_as_string(struct buffer *w, struct bytes text);

/* A C string; null gives JSON's null. */
void jsonw_string(struct buffer *w, const char *text);

/* A jansson value, for cold paths. */
void jsonw_value(struct buffer *w, const json_t *value);

/* A jansson value as a whole line. */
void jsonw_line(struct buffer *w, const json_t *value);

/* A jansson string, with U+FFFD for each byte of @text that is not UTF-8; null gives null. */
json_t *json_text(const char *text);
