/*
 * Most fields are integers at a fixed offset, and most payloads hold them all.
 * That case costs one bounds check and one reservation for the whole record.
 * Every other field takes the general path, which checks for itself.
 */
#include "lib/trace/payload.h"

#include <stdio.h>

#include "lib/trace/field.h"

#define KEY_ROOM 32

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

	/* Most fields repeat their last value, and then its text is copied. */
	u64 mask, last;
	char text[KEY_ROOM + PUT_NUMBER_MAX];
	u8 text_size; /* 0 until there is one */
};

struct payload_plan {
	u64 fixed_size; /* a payload this long holds every field that is not STEP_GENERAL */
	size_t room;	/* and this much output holds them */
	char problem[200];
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
	plan->room = plan->count * (KEY_ROOM + PUT_NUMBER_MAX) + sizeof("{},");
	for (size_t i = 0; i < plan->count; i++) {
		const struct trace_field *field = &format->fields[i];
		struct step *step = &plan->steps[i];
		int key_size = snprintf(step->key, KEY_ROOM, "\"%s\":", field->name);

		step->field = field;
		step->offset = field->offset;
		step->key_size = key_size < KEY_ROOM ? key_size : 0;
		step->op = step->key_size ? choose_op(field) : STEP_GENERAL;
		step->mask = low_bits(8 * field->width);
		if (step->op != STEP_GENERAL)
			plan->fixed_size = max_u64(plan->fixed_size, field->offset + field->size);
	}
	return plan;
}

void payload_plan_free(struct payload_plan *plan)
{
	free(plan);
}

static void emit_integer(const struct trace_field *field, const u8 *at, struct jsonw *w)
{
	char *p = jsonw_reserve(w, PUT_NUMBER_MAX);
	bool quoted = w->int64_string && field->width == 8;
	u64 value = field_load(field, at);

	if (field->kind == FIELD_ADDRESS || field->kind == FIELD_ADDRESSES)
		w->pos = put_address(p, value);
	else if (field->has_sign)
		w->pos = put_signed(p, value, quoted);
	else
		w->pos = put_unsigned(p, value, quoted);
}

static void emit_integers(const struct trace_field *field, struct bytes value, struct jsonw *w)
{
	jsonw_open(w, '[');
	for (size_t at = 0; at + field->width <= value.size; at += field->width)
		emit_integer(field, value.data + at, w);
	jsonw_close(w, ']');
}

static void emit_cpus(struct bytes mask, struct jsonw *w)
{
	jsonw_open(w, '[');
	for (size_t i = 0; i < mask.size; i++)
		for (unsigned int bits = mask.data[i]; bits; bits &= bits - 1)
			jsonw_u32(w, 8 * i + __builtin_ctz(bits));
	jsonw_close(w, ']');
}

static void emit_text(const struct trace_field *field, struct bytes text, struct jsonw *w)
{
	if (jsonw_bytes_as_string(w, text))
		return;
	jsonw_name(w, field->hex_name);
	jsonw_hex(w, text);
}

/* An array of texts, or of their hex. Returns whether all were UTF-8. */
static bool emit_texts(const struct trace_field *field, struct bytes payload, bool as_hex,
		       struct jsonw *w)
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
		       struct jsonw *w)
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
static void emit_general(const struct step *step, struct bytes payload, struct jsonw *w,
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
		memcpy(jsonw_reserve(w, KEY_ROOM), step->key, KEY_ROOM);
		w->pos += step->key_size;
	} else {
		jsonw_name(w, field->name);
	}
	emit_value(field, value, payload, w);
}

static inline char *put_fixed(char *p, const struct step *step, const u8 *payload, bool quote64)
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

/* The same, where eight bytes can be loaded at the field. */
static inline char *put_remembered(char *p, struct step *step, const u8 *payload, bool quote64)
{
	u64 value = load_u64(payload + step->offset) & step->mask;

	if (value == step->last && step->text_size) {
		memcpy(p, step->text, sizeof(step->text));
		return p + step->text_size;
	}

	/* Only a value that has come twice is worth keeping. */
	if (value == step->last) {
		step->text_size = put_fixed(step->text, step, payload, quote64) - step->text;
		return put_raw(p, step->text, step->text_size);
	}
	step->last = value;
	step->text_size = 0;
	return put_fixed(p, step, payload, quote64);
}

static const char *describe_misfit(struct payload_plan *plan, const struct trace_field *field,
				   size_t size)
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

const char *payload_emit(struct payload_plan *plan, struct bytes payload, struct jsonw *w)
{
	const struct step *end = plan->steps + plan->count;
	const struct trace_field *misfit = NULL;
	bool is_short = payload.size < plan->fixed_size, quote64 = w->int64_string;
	char *p = jsonw_reserve(w, plan->room);

	*p++ = '{';
	for (struct step *step = plan->steps; step < end; step++) {
		if (unlikely(step->op == STEP_GENERAL || is_short)) {
			w->pos = p;
			emit_general(step, payload, w, &misfit);
			p = jsonw_reserve(w, plan->room);
		} else if (step->offset + 8 <= payload.size) {
			p = put_remembered(p, step, payload.data, quote64);
		} else {
			p = put_fixed(p, step, payload.data, quote64);
		}
	}
	p -= p[-1] == ',';
	w->pos = put_literal(p, "},");
	return unlikely(misfit) ? describe_misfit(plan, misfit, payload.size) : NULL;
}
