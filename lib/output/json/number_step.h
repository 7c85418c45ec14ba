/*
 * A step that prints one integer from a fixed place, with its key. Records come in bursts from one
 * thread, CPU and call site, so most numbers repeat; a step keeps the text of one that has.
 */
#pragma once

#include "lib/json/json_value.h"
#include "lib/record/sample_fields.h"
#include "lib/trace/format.h"

#define NUMBER_KEY_MAX 32

/* What a step needs reserved, which holds its key and any number. */
#define NUMBER_STEP_ROOM (NUMBER_KEY_MAX + PUT_NUMBER_MAX)

struct number_step {
	u64 mask; /* the number's bits, in the word at ->offset */
	u64 last; /* those bits as they were last time */
	u32 offset;
	u32 size; /* of ->text, if that is the key and ->last; else 0 */
	char text[NUMBER_STEP_ROOM];
	u32 key_size;
	enum value_kind kind;
	u32 shift; /* from the mask down to bit 0 */
	u64 sign;  /* the bit that makes the number negative then, or 0 */

	/* A time never repeats, but all except its last eight digits do. */
	u64 round_time;
	u32 round_size;
};

/*
 * Each of these sets a step up and returns true, unless it cannot print such a value or @key. The
 * step then reads a struct sample; or a payload that fits @format; or nothing.
 */
bool number_step_of_sample(struct number_step *step, struct bytes key,
			   const struct sample_field *field);
bool number_step_of_payload(struct number_step *step, struct bytes key,
			    const struct trace_format *format, const struct trace_field *field);
bool number_step_of_constant(struct number_step *step, struct bytes text);

/* Copies the first @size bytes of the step's text. Most fit in half of it. */
static ALWAYS_INLINE char *put_step_text(char *p, const struct number_step *step, size_t size)
{
	const size_t half = NUMBER_STEP_ROOM / 2;

	memcpy(p, step->text, half);
	if (unlikely(size > half))
		memcpy(p + half, step->text + half, half);
	return p + size;
}

/* For put_number_step(). */
char *put_new_number(char *p, struct number_step *step, u64 bits, const struct json_style *style);

static ALWAYS_INLINE char *put_number_step(char *p, struct number_step *step, const void *from,
					   const struct json_style *style)
{
	u64 bits = load_u64((const u8 *)from + step->offset) & step->mask;
	size_t size = step->size;

	if (bits != step->last || !size)
		return put_new_number(p, step, bits, style);
	return put_step_text(p, step, size);
}
