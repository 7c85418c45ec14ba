/*
 * Most fields are integers at a fixed offset. Those cost one reservation for the whole record,
 * and no check, since the decoder has found that the payload fits.
 */
#include "lib/output/json/payload.h"

#include "lib/output/json/number_step.h"
#include "lib/trace/payload.h"

/* The most text that the common fields can give and still be kept. */
#define HEAD_ROOM 112

struct step {
	struct number_step number;
	bool is_number;
	const struct trace_field *field;
	struct buffer key;
};

struct json_payload {
	struct json_style style;
	struct values values; /* of a field that is no plain number */
	size_t room;	      /* this much output holds all the others */

	/* The common fields come first and seldom change, so their text is kept. */
	size_t head_steps, head_size;
	u64 head_word;
	u32 head_more; /* the next four bytes, if they are a system call's number */
	bool has_more;
	char head[HEAD_ROOM];

	size_t count;
	struct step steps[];
};

struct json_payload *json_payload_new(const struct trace_format *format,
				      const struct json_style *style)
{
	struct json_payload *plan =
		mem_alloc(sizeof(*plan) + format->field_count * sizeof(struct step));

	plan->style = *style;
	plan->count = format->field_count;
	plan->room = plan->count * NUMBER_STEP_ROOM + HEAD_ROOM + sizeof("{},");
	for (size_t i = 0; i < plan->count; i++) {
		const struct trace_field *field = &format->fields[i];
		struct step *step = &plan->steps[i];

		step->field = field;
		jsonw_name(&step->key, field->name);
		step->is_number = number_step_of_payload(&step->number, buffer_view(&step->key),
							 format, field);
		if (plan->head_steps == i && step->is_number && !step->number.offset) {
			plan->head_steps++;
		} else if (i && plan->head_steps == i && step->is_number && field->is_common &&
			   field->offset == 8 && field->size == 4) {
			plan->head_steps++;
			plan->has_more = true;
		}
	}
	return plan;
}

void json_payload_free(struct json_payload *plan)
{
	if (!plan)
		return;
	for (size_t i = 0; i < plan->count; i++)
		buffer_free(&plan->steps[i].key);
	values_free(&plan->values);
	free(plan);
}

static void write_numbers(const struct json_payload *plan, const struct trace_field *field,
			  const u8 *payload, struct buffer *w)
{
	const enum value_kind kind = payload_number_kind(field);
	const size_t count = field->size / field->width;
	char *p = put_literal(buffer_reserve(w, (count + 1) * PUT_NUMBER_MAX), "[");

	for (size_t i = 0; i < count; i++)
		p = put_integer(p, kind,
				field_load(field, payload + field->offset + i * field->width),
				&plan->style);
	w->pos = put_close(p, ']');
}

static NOINLINE void write_other(struct json_payload *plan, const struct step *step,
				 struct bytes payload, struct buffer *w)
{
	const struct trace_field *field = step->field;

	buffer_add(w, step->key.start, buffer_size(&step->key));
	if (field->kind == FIELD_NUMBERS && field->place == FIELD_FIXED) {
		write_numbers(plan, field, payload.data, w);
		return;
	}
	plan->values.count = 0;
	payload_describe_field(field, payload, &plan->values);
	plan->values.items->key = NULL;
	json_write_member(w, plan->values.items, &plan->style);
}

static inline u32 more_of_head(const struct json_payload *plan, const u8 *payload)
{
	return plan->has_more ? load_u32(payload + 8) : 0;
}

static NOINLINE char *put_new_head(char *start, struct json_payload *plan, const u8 *payload)
{
	char *p = start;

	for (size_t i = 0; i < plan->head_steps; i++)
		p = put_number_step(p, &plan->steps[i].number, payload, &plan->style);
	plan->head_word = load_u64(payload);
	plan->head_more = more_of_head(plan, payload);
	plan->head_size = p - start <= HEAD_ROOM ? p - start : 0;
	memcpy(plan->head, start, HEAD_ROOM);
	return p;
}

void json_payload_write(struct json_payload *plan, struct bytes payload, struct buffer *w)
{
	struct step *step = plan->steps + plan->head_steps, *end = plan->steps + plan->count;
	char *p = put_literal(buffer_reserve(w, plan->room), "{");

	if (plan->head_size && plan->head_word == load_u64(payload.data) &&
	    plan->head_more == more_of_head(plan, payload.data))
		p = (char *)memcpy(p, plan->head, HEAD_ROOM) + plan->head_size;
	else if (plan->head_steps)
		p = put_new_head(p, plan, payload.data);
	for (; step < end; step++) {
		if (step->is_number) {
			p = put_number_step(p, &step->number, payload.data, &plan->style);
		} else {
			w->pos = p;
			write_other(plan, step, payload, w);
			p = buffer_reserve(w, plan->room);
		}
	}
	w->pos = put_close(p, '}');
}
