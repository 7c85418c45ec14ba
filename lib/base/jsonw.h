/*
 * The JSON writer. Every value is written with a comma after it, and closing an
 * object, an array or a line takes the last comma back, so callers keep no
 * state. Whatever bytes go in, valid UTF-8 comes out.
 *
 * There are two levels. jsonw_*() make room for themselves. put_*() are for hot
 * loops: jsonw_reserve() once, write unchecked, then store the pointer in ->pos.
 */
#pragma once

#include <jansson.h>
#include <string.h>

#include "lib/base/mem.h"

struct jsonw {
	char *start, *pos, *end;
	bool int64_string; /* quote integers whose C type has 64 bits */
};

/* No put_*() of a number needs more room than this, with its quotes and comma. */
#define PUT_NUMBER_MAX 32

void jsonw_grow(struct jsonw *w, size_t size);
void jsonw_free(struct jsonw *w);

#define AUTO_JSONW AUTO(jsonw_free)
#define AUTO_JSON AUTO(json_decrefp)

static inline size_t jsonw_size(const struct jsonw *w)
{
	return w->pos - w->start;
}

static inline char *jsonw_reserve(struct jsonw *w, size_t size)
{
	if (unlikely((size_t)(w->end - w->pos) <= size))
		jsonw_grow(w, size);
	return w->pos;
}

/* Unchecked writers. Each returns the new position. */

static inline char *put_raw(char *p, const void *text, size_t size)
{
	memcpy(p, text, size);
	return p + size;
}

#define put_literal(p, text) put_raw(p, text, sizeof(text) - 1)

/* Bare digits, with no comma. */
char *put_digits(char *p, u64 value);

/* Exactly eight, with leading zeros. */
char *put_eight_digits(char *p, u32 value);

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

/* The barrier keeps this a branch: as arithmetic, all that follows would wait for the load. */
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

/* "0x" and 16 digits, quoted. */
char *put_address(char *p, u64 value);

/* Text that is already JSON, or any text when the buffer serves a view for people. */

static inline void jsonw_raw(struct jsonw *w, const void *text, size_t size)
{
	w->pos = put_raw(jsonw_reserve(w, size), text, size);
}

#define jsonw_literal(w, text) jsonw_raw(w, text, sizeof(text) - 1)

void jsonw_printf(struct jsonw *w, const char *format, ...) PRINTF(2, 3);

/* Structure. */

/* A key that is a string literal and needs no escaping. */
#define jsonw_key(w, name) jsonw_literal(w, "\"" name "\":")

/* Any key. */
void jsonw_name(struct jsonw *w, const char *name);

static inline void jsonw_open(struct jsonw *w, char bracket)
{
	jsonw_raw(w, &bracket, 1);
}

static inline void jsonw_close(struct jsonw *w, char bracket)
{
	w->pos = put_close(jsonw_reserve(w, 2), bracket);
}

/* Closes the outermost object, which is not empty, and ends the line. */
static inline void jsonw_end_line(struct jsonw *w)
{
	w->pos = put_literal(jsonw_reserve(w, 1) - 1, "}\n");
}

/* Values. */

static inline void jsonw_u32(struct jsonw *w, u32 value)
{
	w->pos = put_unsigned(jsonw_reserve(w, PUT_NUMBER_MAX), value, false);
}

static inline void jsonw_s32(struct jsonw *w, s32 value)
{
	w->pos = put_signed(jsonw_reserve(w, PUT_NUMBER_MAX), value, false);
}

static inline void jsonw_u64(struct jsonw *w, u64 value)
{
	w->pos = put_unsigned(jsonw_reserve(w, PUT_NUMBER_MAX), value, w->int64_string);
}

static inline void jsonw_s64(struct jsonw *w, s64 value)
{
	w->pos = put_signed(jsonw_reserve(w, PUT_NUMBER_MAX), value, w->int64_string);
}

static inline void jsonw_address(struct jsonw *w, u64 value)
{
	w->pos = put_address(jsonw_reserve(w, PUT_NUMBER_MAX), value);
}

static inline void jsonw_bool(struct jsonw *w, bool value)
{
	if (value)
		jsonw_literal(w, "true,");
	else
		jsonw_literal(w, "false,");
}

/* A string of lower-case hex digits. */
void jsonw_hex(struct jsonw *w, struct bytes bytes);

/* An array of numbers from 0 to 255. */
void jsonw_byte_array(struct jsonw *w, struct bytes bytes);

/* A string. Returns false if it was not UTF-8, and so holds a U+FFFD for each stray byte. */
bool jsonw_bytes_as_string(struct jsonw *w, struct bytes text);

/* The same for a C string; null gives null. */
void jsonw_string(struct jsonw *w, const char *text);

/* The member "@name": @text, followed by "@name_hex" if @text is not UTF-8. */
void jsonw_text(struct jsonw *w, const char *name, struct bytes text);

/* A jansson value, for cold paths. */
void jsonw_value(struct jsonw *w, const json_t *value);

/* The same as a whole line. */
void jsonw_line(struct jsonw *w, const json_t *value);

/* A jansson string from any C string, repaired as above; null gives null. */
json_t *json_text(const char *text);

static inline struct bytes bytes_of(const char *text)
{
	return (struct bytes){ (const u8 *)text, strlen(text) };
}
