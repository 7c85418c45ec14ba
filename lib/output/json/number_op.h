/*
 * An op that prints a key and one integer, which lies at a fixed offset in a struct sample or a
 * payload. Records come in bursts from one thread, CPU and call site, so most numbers repeat, and
 * the op caches the text of a number that does.
 */
#pragma once

#include "lib/json/json_value.h"
#include "lib/record/sample_fields.h"
#include "lib/trace/format.h"

#define NUMBER_KEY_MAX 32

/* The output that an op may overwrite: enough for its key and any number. */
#define NUMBER_OP_ROOM (NUMBER_KEY_MAX + PUT_NUMBER_MAX)

struct number_op {
	u64 mask; /* the number's bits, in the word at ->offset */
	u64 last; /* the masked word of the record before */
	u32 offset;
	u32 size; /* of ->text, while that is the key and ->last; else 0 */
	char text[NUMBER_OP_ROOM];
	u32 key_size;
	enum value_kind kind;
	u32 shift; /* from the mask down to bit 0 */
	u64 sign;  /* the sign bit after that shift; 0 if unsigned */

	/* A timestamp never repeats, so ->text caches all but its last eight digits. */
	u64 round_time;
	u32 round_size;
};

/*
 * Set @op up to read @field from a struct sample, or from a payload that fits @format. They return
 * false if @field is not one integer, or @key is longer than NUMBER_KEY_MAX.
 */
bool number_op_of_sample(struct number_op *op, struct bytes key, const struct sample_field *field);
bool number_op_of_payload(struct number_op *op, struct bytes key, const struct trace_format *format,
			  const struct trace_field *field);

/* An op that always prints @text, of 1 to NUMBER_OP_ROOM bytes. */
void number_op_of_text(struct number_op *op, struct bytes text);

/* Copies the first @size bytes of ->text. A copy of a fixed size needs no call to memcpy(). */
static ALWAYS_INLINE char *put_op_text(char *p, const struct number_op *op, size_t size)
{
	const size_t half = NUMBER_OP_ROOM / 2;

	memcpy(p, op->text, half);
	if (unlikely(size > half))
		memcpy(p + half, op->text + half, half);
	return p + size;
}

/* The slow path of put_number_op(). */
char *put_new_number(char *p, struct number_op *op, u64 bits, const struct json_style *style);

static ALWAYS_INLINE char *put_number_op(char *p, struct number_op *op, const void *from,
					 const struct json_style *style)
{
	u64 bits = load_u64((const u8 *)from + op->offset) & op->mask;
	size_t size = op->size;

	if (bits != op->last || !size)
		return put_new_number(p, op, bits, style);
	return put_op_text(p, op, size);
}
