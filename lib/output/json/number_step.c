#include "lib/output/json/number_step.h"

#include "lib/trace/payload.h"

#define EIGHT_DIGITS 100000000ULL

/* The number has @width bytes at @offset. No byte at or past @limit may be read. */
static bool set_up(struct number_step *step, struct bytes key, enum value_kind kind, size_t offset,
		   size_t width, size_t limit)
{
	if (key.size > NUMBER_KEY_MAX || !value_is_integer(&(struct value){ kind }) || limit < 8)
		return false;

	/* Loading an aligned word is quicker, if that word has just been stored. */
	size_t word = min_u64(offset % 8 + width <= 8 ? offset - offset % 8 : offset, limit - 8);

	*step = (struct number_step){ .mask = ~0ULL >> (64 - 8 * width) << 8 * (offset - word),
				      .sign = kind == VALUE_SIGNED ? BIT(8 * width - 1) : 0,
				      .shift = 8 * (offset - word),
				      .offset = word,
				      .key_size = key.size,
				      .kind = kind };
	if (key.size)
		memcpy(step->text, key.data, key.size);
	return true;
}

bool number_step_of_sample(struct number_step *step, struct bytes key,
			   const struct sample_field *field)
{
	return !field->describe && set_up(step, key, field->kind, field->offset,
					  sample_field_width(field), sizeof(struct sample));
}

bool number_step_of_payload(struct number_step *step, struct bytes key,
			    const struct trace_format *format, const struct trace_field *field)
{
	size_t limit = field->offset + field->width;
	const struct trace_field *last = &format->fields[format->field_count - 1];

	return field_is_scalar(field) && field->place == FIELD_FIXED &&
	       (field->kind != FIELD_ADDRESS || field->width == 8) &&
	       set_up(step, key, payload_number_kind(field), field->offset, field->width,
		      max_u64(limit, (u64)last->offset + last->size));
}

bool number_step_of_constant(struct number_step *step, struct bytes text)
{
	if (!text.size || text.size > NUMBER_STEP_ROOM)
		return false;
	*step = (struct number_step){ .size = text.size };
	memcpy(step->text, text.data, text.size);
	return true;
}

static NOINLINE char *put_whole_time(char *start, struct number_step *step, u64 time,
				     const struct json_style *style)
{
	char *p = put_integer(put_step_text(start, step, step->key_size), VALUE_TIME, time, style);
	u64 shown = time - style->origin;
	bool can_keep = time && shown >= EIGHT_DIGITS &&
			shown < EIGHT_DIGITS * EIGHT_DIGITS * 100 && !style->int64_string;

	memcpy(step->text, start, NUMBER_STEP_ROOM);
	step->round_time = shown - shown % EIGHT_DIGITS;
	step->round_size = can_keep ? p - start - strlen("12345678,") : 0;
	return p;
}

static inline u64 number_in(const struct number_step *step, u64 bits)
{
	return ((bits >> step->shift) ^ step->sign) - step->sign;
}

static NOINLINE char *put_and_keep(char *start, struct number_step *step, u64 bits,
				   const struct json_style *style)
{
	char *p = put_integer(put_step_text(start, step, step->key_size), step->kind,
			      number_in(step, bits), style);

	step->size = p - start;
	memcpy(step->text, start, NUMBER_STEP_ROOM);
	return p;
}

char *put_new_number(char *p, struct number_step *step, u64 bits, const struct json_style *style)
{
	if (step->kind == VALUE_TIME) {
		u64 rest = bits - style->origin - step->round_time;

		if (!step->round_size || rest >= EIGHT_DIGITS)
			return put_whole_time(p, step, bits, style);
		return put_literal(put_eight_digits(put_step_text(p, step, step->round_size), rest),
				   ",");
	}

	/* Keeping a text costs time, so a number must come twice in a row to be kept. */
	if (bits == step->last)
		return put_and_keep(p, step, bits, style);
	step->last = bits;
	step->size = 0;
	return put_integer(put_step_text(p, step, step->key_size), step->kind,
			   number_in(step, bits), style);
}
