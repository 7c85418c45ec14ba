/*
 * A stencil is a stretch of a line that has only fixed text and integers. It holds that stretch as
 * a recent sample gave it. Samples come in bursts from one thread, CPU and call site, so most of
 * the next sample's text is a copy, and only the integers that differ are formatted.
 */
#pragma once

#include "lib/json/json_value.h"
#include "lib/record/record.h"

/* Where a sample has an integer. */
struct integer_place {
	enum value_kind kind;
	bool in_payload; /* otherwise in struct sample */
	size_t offset, width;
	size_t limit; /* no byte at or past this offset may be read */
};

/* Text is copied in blocks of this size, since a fixed size needs no call to memcpy(). */
#define STENCIL_BLOCK 32

struct stencil_integer {
	u32 offset;	 /* of the word that holds it */
	u16 wire_offset; /* of that word in a flat sample's bytes */
	bool in_payload;
	u64 mask;	/* its bits in that word */
	u64 word;	/* the word that the stencil's text shows */
	u32 start, end; /* where in that text */

	/* A time never repeats. From ->round_time, for ->round_span, only eight digits change. */
	u64 round_time, round_span;

	enum value_kind kind;
	u32 shift; /* from the mask down to bit 0 */
	u64 sign;  /* the sign bit after that shift; 0 if unsigned */
};

/* Zeroed, it is empty. Add fixed text to ->text, with the functions of buffer.h or jsonw.h. */
struct stencil {
	struct buffer text;

	/* Private. */
	struct stencil_integer *integers;
	const struct stencil_integer *end;
	size_t count;
	size_t room;   /* the output that stencil_write() may overwrite */
	u32 uses_left; /* until ->text is made anew */
};

/* Whether stencil_add_integer() can take @place. */
static inline bool stencil_can_load(const struct integer_place *place)
{
	return value_is_integer(&(struct value){ place->kind }) && place->limit >= sizeof(u64);
}

/* Adds the integer and a comma. */
void stencil_add_integer(struct stencil *stencil, const struct integer_place *place);

/*
 * Readies stencil_repeat() for samples that have the layout of the flat sample @rec. Returns false
 * if one of the integers is not in the bytes of @rec.
 */
bool stencil_find_on_wire(struct stencil *stencil, const struct record *rec);

void stencil_free(struct stencil *stencil);

/* The slow path of stencil_write(). @bases are the struct sample and the payload. */
void stencil_renew(struct stencil *stencil, const u8 *const bases[2],
		   const struct json_style *style, struct buffer *w);

/* Leaves out the comma, since the stencil may have a closing bracket in its place. */
static ALWAYS_INLINE char *stencil_put_integer(char *p, const struct stencil_integer *integer,
					       u64 word, const struct json_style *style)
{
	u64 number = (((word & integer->mask) >> integer->shift) ^ integer->sign) - integer->sign;

	return put_integer(p, integer->kind, number, style) - 1;
}

static inline u64 stencil_load(const struct stencil_integer *integer, const u8 *const bases[2])
{
	return load_u64(bases[integer->in_payload] + integer->offset);
}

static ALWAYS_INLINE char *put_between(char *p, const char *from, const char *to)
{
	char *end = p + (to - from);

	do {
		memcpy(p, from, STENCIL_BLOCK);
		p += STENCIL_BLOCK;
	} while ((from += STENCIL_BLOCK) < to);
	return end;
}

/* Loads the integers from @bases, or if that is null, from the flat sample at @wire. */
static ALWAYS_INLINE void stencil_fill(const struct stencil *stencil, const u8 *wire,
				       const u8 *const bases[2], const struct json_style *style,
				       struct buffer *w)
{
	const char *const text = stencil->text.start, *done = text;
	const struct stencil_integer *integer = stencil->integers, *const end = stencil->end;
	char *p = buffer_reserve(w, stencil->room);

	for (; integer != end; integer++) {
		u64 word = bases ? stencil_load(integer, bases)
				 : load_u64(wire + integer->wire_offset);

		if (!unlikely((word ^ integer->word) & integer->mask))
			continue;
		if (word - integer->round_time < integer->round_span && word)
			p = put_eight_digits(put_between(p, done, text + integer->end - 8),
					     word - integer->round_time);
		else
			p = stencil_put_integer(put_between(p, done, text + integer->start),
						integer, word, style);
		done = text + integer->end;
	}
	w->pos = put_between(p, done, stencil->text.pos);
}

/* @style must be the same in every call, and nothing may be added to @stencil after the first. */
static ALWAYS_INLINE void stencil_write(struct stencil *stencil, const struct sample *sample,
					const struct json_style *style, struct buffer *w)
{
	const u8 *const bases[2] = { (const u8 *)sample, sample->raw.data };

	if (unlikely(!stencil->uses_left--))
		stencil_renew(stencil, bases, style, w);
	stencil_fill(stencil, NULL, bases, style, w);
}

/*
 * As stencil_write(), but from the bytes of a flat sample. Writes nothing and returns false if the
 * text is due for renewal, which only stencil_write() can do.
 */
static ALWAYS_INLINE bool stencil_repeat(struct stencil *stencil, const u8 *wire,
					 const struct json_style *style, struct buffer *w)
{
	if (unlikely(!stencil->uses_left))
		return false;
	stencil->uses_left--;
	stencil_fill(stencil, wire, NULL, style, w);
	return true;
}
