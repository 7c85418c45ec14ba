#include "lib/output/json/number_op.h"

#include <assert.h>

#include "lib/trace/payload.h"

#define EIGHT_DIGITS 100000000ULL

/* The number has @width bytes at @offset. No byte at or past @limit may be read. */
static bool set_up(struct number_op *op, struct bytes key, enum value_kind kind, size_t offset,
		   size_t width, size_t limit)
{
	if (key.size > NUMBER_KEY_MAX || !value_is_integer(&(struct value){ kind }) || limit < 8)
		return false;

	/* Loading an aligned word is quicker, if that word has just been stored. */
	size_t word = min_u64(offset % 8 + width <= 8 ? offset - offset % 8 : offset, limit - 8);

	*op = (struct number_op){ .mask = ~0ULL >> (64 - 8 * width) << 8 * (offset - word),
				  .sign = kind == VALUE_SIGNED ? BIT(8 * width - 1) : 0,
				  .shift = 8 * (offset - word),
				  .offset = word,
				  .key_size = key.size,
				  .kind = kind };
	if (key.size)
		memcpy(op->text, key.data, key.size);
	return true;
}

bool number_op_of_sample(struct number_op *op, struct bytes key, const struct sample_field *field)
{
	return !field->describe && set_up(op, key, field->kind, field->offset,
					  sample_field_width(field), sizeof(struct sample));
}

bool number_op_of_payload(struct number_op *op, struct bytes key, const struct trace_format *format,
			  const struct trace_field *field)
{
	size_t limit = field->offset + field->width;
	const struct trace_field *last = &format->fields[format->field_count - 1];

	return field_is_scalar(field) && field->place == FIELD_FIXED &&
	       (field->kind != FIELD_ADDRESS || field->width == 8) &&
	       set_up(op, key, payload_number_kind(field), field->offset, field->width,
		      max_u64(limit, (u64)last->offset + last->size));
}

void number_op_of_text(struct number_op *op, struct bytes text)
{
	assert(text.size && text.size <= NUMBER_OP_ROOM);
	*op = (struct number_op){ .size = text.size };
	memcpy(op->text, text.data, text.size);
}

static NOINLINE char *put_whole_time(char *start, struct number_op *op, u64 time,
				     const struct json_style *style)
{
	char *p = put_integer(put_op_text(start, op, op->key_size), VALUE_TIME, time, style);
	u64 shown = time - style->origin;
	bool can_cache = time && shown >= EIGHT_DIGITS &&
			 shown < EIGHT_DIGITS * EIGHT_DIGITS * 100 && !style->int64_string;

	memcpy(op->text, start, NUMBER_OP_ROOM);
	op->round_time = shown - shown % EIGHT_DIGITS;
	op->round_size = can_cache ? p - start - strlen("12345678,") : 0;
	return p;
}

static inline u64 number_in(const struct number_op *op, u64 bits)
{
	return ((bits >> op->shift) ^ op->sign) - op->sign;
}

static NOINLINE char *put_and_cache(char *start, struct number_op *op, u64 bits,
				    const struct json_style *style)
{
	char *p = put_integer(put_op_text(start, op, op->key_size), op->kind, number_in(op, bits),
			      style);

	op->size = p - start;
	memcpy(op->text, start, NUMBER_OP_ROOM);
	return p;
}

char *put_new_number(char *p, struct number_op *op, u64 bits, const struct json_style *style)
{
	if (op->kind == VALUE_TIME) {
		u64 rest = bits - style->origin - op->round_time;

		if (!op->round_size || rest >= EIGHT_DIGITS)
			return put_whole_time(p, op, bits, style);
		return put_literal(put_eight_digits(put_op_text(p, op, op->round_size), rest), ",");
	}

	/* Caching costs a copy, so only a number that comes twice in a row is cached. */
	if (bits == op->last)
		return put_and_cache(p, op, bits, style);
	op->last = bits;
	op->size = 0;
	return put_integer(put_op_text(p, op, op->key_size), op->kind, number_in(op, bits), style);
}
