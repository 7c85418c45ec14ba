/*
 * Most fields are integers at a fixed offset. Those cost one reservation for the whole record,
 * and no check, since the decoder has found that the payload fits.
 */
#include "lib/output/json_payload.h"

#include <stdio.h>

#include "lib/trace/payload.h"

#define KEY_ROOM 32

/* The most text that a payload's first word can give and still be remembered. */
#define HEAD_ROOM 96

enum step_op {
	STEP_U8,
	STEP_U16,
	STEP_U32,
	STEP_S32,
	STEP_U64,
	STEP_S64,
	STEP_ADDRESS,
	STEP_GENERAL,
};

struct step {
	char key[KEY_ROOM]; /* "name": and padding, copied whole */
	u32 offset;
	u8 key_size;
	u8 op;
	const struct trace_field *field;
};

struct json_payload {
	struct json_style style;
	struct values values; /* of a field that takes STEP_GENERAL */
	size_t room;	      /* this much output holds all the others */

	/* The first word holds the common fields, which seldom change, so their text is kept. */
	size_t head_steps, head_size;
	u64 head_word;
	char head[HEAD_ROOM];

	size_t count;
	struct step steps[];
};

static enum step_op choose_op(const struct trace_field *field)
{
	if (field->kind == FIELD_ADDRESS && field->width == 8)
		return STEP_ADDRESS;
	if (field->kind != FIELD_NUMBER)
		return STEP_GENERAL;
	if (field->width == 8)
		return field->has_sign ? STEP_S64 : STEP_U64;
	if (field->width == 4)
		return field->has_sign ? STEP_S32 : STEP_U32;
	return field->has_sign ? STEP_GENERAL : field->width == 2 ? STEP_U16 : STEP_U8;
}

struct json_payload *json_payload_new(const struct trace_format *format,
				      const struct json_style *style)
{
	struct json_payload *plan =
		mem_alloc(sizeof(*plan) + format->field_count * sizeof(struct step));

	plan->style = *style;
	plan->count = format->field_count;
	plan->room = plan->count * (KEY_ROOM + PUT_NUMBER_MAX) + HEAD_ROOM + sizeof("{},");
	for (size_t i = 0; i < plan->count; i++) {
		const struct trace_field *field = &format->fields[i];
		struct step *step = &plan->steps[i];
		int key_size = snprintf(step->key, KEY_ROOM, "\"%s\":", field->name);

		step->field = field;
		step->offset = field->offset;
		step->key_size = key_size < KEY_ROOM ? key_size : 0;
		step->op = step->key_size ? choose_op(field) : STEP_GENERAL;
		if (plan->head_steps == i && step->op != STEP_GENERAL && field->width < 8 &&
		    field->offset + field->size <= 8)
			plan->head_steps++;
	}
	return plan;
}

void json_payload_free(struct json_payload *plan)
{
	if (plan)
		values_free(&plan->values);
	free(plan);
}

static NOINLINE void write_general(struct json_payload *plan, const struct step *step,
				   struct bytes payload, struct buffer *w)
{
	plan->values.count = 0;
	payload_describe_field(step->field, payload, &plan->values);

	struct value *value = plan->values.items;

	if (step->key_size) {
		memcpy(buffer_reserve(w, KEY_ROOM), step->key, KEY_ROOM);
		w->pos += step->key_size;
		value->key = NULL;
	}
	json_write_member(w, value, &plan->style);
}

static ALWAYS_INLINE char *put_fixed(char *p, const struct step *step, const u8 *payload,
				     bool quote64)
{
	const u8 *at = payload + step->offset;

	memcpy(p, step->key, KEY_ROOM);
	p += step->key_size;
	switch (step->op) {
	case STEP_U8:
		return put_unsigned(p, *at, false);
	case STEP_U16:
		return put_unsigned(p, load_u16(at), false);
	case STEP_U32:
		return put_unsigned(p, load_u32(at), false);
	case STEP_S32:
		return put_signed(p, (s32)load_u32(at), false);
	case STEP_U64:
		return put_unsigned(p, load_u64(at), quote64);
	case STEP_S64:
		return put_signed(p, load_u64(at), quote64);
	default:
		return put_address(p, load_u64(at));
	}
}

static inline char *put_head(char *p, struct json_payload *plan, const u8 *payload)
{
	char *start = p;

	if (plan->head_size && plan->head_word == load_u64(payload))
		return (char *)memcpy(p, plan->head, HEAD_ROOM) + plan->head_size;
	for (size_t i = 0; i < plan->head_steps; i++)
		p = put_fixed(p, &plan->steps[i], payload, false);
	plan->head_word = load_u64(payload);
	plan->head_size = p - start <= HEAD_ROOM ? p - start : 0;
	memcpy(plan->head, start, HEAD_ROOM);
	return p;
}

void json_payload_write(struct json_payload *plan, struct bytes payload, struct buffer *w)
{
	const struct step *step = plan->steps, *end = plan->steps + plan->count;
	char *p = put_literal(buffer_reserve(w, plan->room), "{");
	const bool quote64 = plan->style.int64_string;

	if (plan->head_steps && payload.size >= 8) {
		p = put_head(p, plan, payload.data);
		step += plan->head_steps;
	}
	for (; step < end; step++) {
		if (unlikely(step->op == STEP_GENERAL)) {
			w->pos = p;
			write_general(plan, step, payload, w);
			p = buffer_reserve(w, plan->room);
		} else {
			p = put_fixed(p, step, payload.data, quote64);
		}
	}
	w->pos = put_close(p, '}');
}
