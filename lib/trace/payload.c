/*
 * Most fields are integers at a fixed offset, and most payloads hold them all.
 * That case costs one bounds check and one reservation for the whole record.
 * Every other field takes the general path, which checks for itself.
 */
#include "lib/trace/payload.h"

#include <stdio.h>

#include "lib/trace/field.h"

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

struct payload_plan {
	u64 fixed_size; /* a payload this long holds every field that is not STEP_GENERAL */
	size_t room;	/* and this much output holds them */
	char problem[200];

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

struct payload_plan *payload_plan_new(const struct trace_format *format)
{
	struct payload_plan *plan =
		mem_alloc(sizeof(*plan) + format->field_count * sizeof(struct step));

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
		if (step->op != STEP_GENERAL)
			plan->fixed_size = max_u64(plan->fixed_size, field->offset + field->size);
		if (plan->head_steps == i && step->op != STEP_GENERAL && field->width < 8 &&
		    field->offset + field->size <= 8)
			plan->head_steps++;
	}
	if (plan->head_steps)
		plan->fixed_size = max_u64(plan->fixed_size, 8);
	return plan;
}

void payload_plan_free(struct payload_plan *plan)
{
	free(plan);
}

static void emit_integer(const struct trace_field *field, const u8 *at, struct buffer *w)
{
	char *p = buffer_reserve(w, PUT_NUMBER_MAX);
	bool quoted = w->int64_string && field->width == 8;
	u64 value = field_load(field, at);

	if (field->kind == FIELD_ADDRESS || field->kind == FIELD_ADDRESSES)
		w->pos = put_address(p, value);
	else if (field->has_sign)
		w->pos = put_signed(p, value, quoted);
	else
		w->pos = put_unsigned(p, value, quoted);
}

static void emit_integers(const struct trace_field *field, struct bytes value, struct buffer *w)
{
	jsonw_open(w, '[');
	for (size_t at = 0; at + field->width <= value.size; at += field->width)
		emit_integer(field, value.data + at, w);
	jsonw_close(w, ']');
}

static void emit_cpus(struct bytes mask, struct buffer *w)
{
	jsonw_open(w, '[');
	for (size_t i = 0; i < mask.size; i++)
		for (unsigned int bits = mask.data[i]; bits; bits &= bits - 1)
			jsonw_u32(w, 8 * i + __builtin_ctz(bits));
	jsonw_close(w, ']');
}

static void emit_text(const struct trace_field *field, struct bytes text, struct buffer *w)
{
	if (jsonw_bytes_as_string(w, text))
		return;
	jsonw_name(w, field->hex_name);
	jsonw_hex(w, text);
}

/* An array of texts, or of their hex. Returns whether all were UTF-8. */
static bool emit_texts(const struct trace_field *field, struct bytes payload, bool as_hex,
		       struct buffer *w)
{
	struct bytes text = { 0 };
	bool valid = true;

	jsonw_open(w, '[');
	for (size_t i = 0; i < field->size / FIELD_LOC_SIZE; i++) {
		field_locate_text(field, i, payload, &text);
		if (as_hex)
			jsonw_hex(w, bytes_text(text));
		else
			valid &= jsonw_bytes_as_string(w, bytes_text(text));
	}
	jsonw_close(w, ']');
	return valid;
}

static void emit_value(const struct trace_field *field, struct bytes value, struct bytes payload,
		       struct buffer *w)
{
	switch (field->kind) {
	case FIELD_NUMBER:
	case FIELD_ADDRESS:
		emit_integer(field, value.data, w);
		break;
	case FIELD_BOOLEAN:
		jsonw_bool(w, field_load(field, value.data));
		break;
	case FIELD_TEXT:
		emit_text(field, bytes_text(value), w);
		break;
	case FIELD_BYTES:
		jsonw_hex(w, value);
		break;
	case FIELD_NUMBERS:
	case FIELD_ADDRESSES:
		emit_integers(field, value, w);
		break;
	case FIELD_CPUS:
		emit_cpus(value, w);
		break;
	case FIELD_TEXTS:
		if (!emit_texts(field, payload, false, w)) {
			jsonw_name(w, field->hex_name);
			emit_texts(field, payload, true, w);
		}
		break;
	}
}

static bool texts_fit(const struct trace_field *field, struct bytes payload)
{
	struct bytes text;

	for (size_t i = 0; i < field->size / FIELD_LOC_SIZE; i++)
		if (!field_locate_text(field, i, payload, &text))
			return false;
	return true;
}

/* Writes the key and the value, or else nothing and keeps the first such field in *@misfit. */
static NOINLINE void emit_general(const struct step *step, struct bytes payload, struct buffer *w,
				  const struct trace_field **misfit)
{
	const struct trace_field *field = step->field;
	struct bytes value;

	if (!field_locate(field, payload, &value) ||
	    (field->kind == FIELD_TEXTS && !texts_fit(field, payload))) {
		*misfit = *misfit ?: field;
		return;
	}
	if (step->key_size) {
		memcpy(buffer_reserve(w, KEY_ROOM), step->key, KEY_ROOM);
		w->pos += step->key_size;
	} else {
		jsonw_name(w, field->name);
	}
	emit_value(field, value, payload, w);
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

static inline char *put_head(char *p, struct payload_plan *plan, const u8 *payload)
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

static NOINLINE const char *describe_misfit(struct payload_plan *plan,
					    const struct trace_field *field, size_t size)
{
	if (field->offset + field->size > size)
		snprintf(plan->problem, sizeof(plan->problem),
			 "field \"%.80s\" ends at byte %u, but the payload has %zu", field->name,
			 field->offset + field->size, size);
	else
		snprintf(plan->problem, sizeof(plan->problem),
			 "field \"%.80s\" points beyond the payload's %zu bytes", field->name,
			 size);
	return plan->problem;
}

static NOINLINE const char *emit_checking(struct payload_plan *plan, struct bytes payload,
					  struct buffer *w)
{
	const struct trace_field *misfit = NULL;

	jsonw_open(w, '{');
	for (const struct step *step = plan->steps; step < plan->steps + plan->count; step++)
		emit_general(step, payload, w, &misfit);
	jsonw_close(w, '}');
	return misfit ? describe_misfit(plan, misfit, payload.size) : NULL;
}

const char *payload_emit(struct payload_plan *plan, struct bytes payload, struct buffer *w)
{
	const struct step *step = plan->steps + plan->head_steps, *end = plan->steps + plan->count;
	const struct trace_field *misfit = NULL;

	if (unlikely(payload.size < plan->fixed_size))
		return emit_checking(plan, payload, w);

	char *p = put_literal(buffer_reserve(w, plan->room), "{");

	if (plan->head_steps)
		p = put_head(p, plan, payload.data);
	for (; step < end; step++) {
		if (unlikely(step->op == STEP_GENERAL)) {
			w->pos = p;
			emit_general(step, payload, w, &misfit);
			p = buffer_reserve(w, plan->room);
		} else {
			p = put_fixed(p, step, payload.data, w->int64_string);
		}
	}
	w->pos = put_close(p, '}');
	return unlikely(misfit) ? describe_misfit(plan, misfit, payload.size) : NULL;
}
