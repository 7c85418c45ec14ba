#include "lib/trace/payload.h"

#include <stdio.h>

void payload_check_init(struct payload_check *check, const struct trace_format *format)
{
	*check = (struct payload_check){ .format = format };
	for (size_t i = 0; i < format->field_count; i++) {
		const struct trace_field *field = &format->fields[i];

		check->fixed_size = max_u64(check->fixed_size, (u64)field->offset + field->size);
		if (payload_field_is_dynamic(field))
			*MEM_PUSH(check->dynamic, check->dynamic_count) = field;
	}
}

void payload_check_free(struct payload_check *check)
{
	free(TAKE(check->dynamic));
	free(TAKE(check->problem));
}

/* As field_locate(), but each text of an array must fit too. */
static bool locate_whole(const struct trace_field *field, struct bytes payload, struct bytes *value)
{
	struct bytes text;

	if (!field_locate(field, payload, value))
		return false;
	for (size_t i = field->kind == FIELD_TEXTS ? field_text_count(field, payload) : 0; i--;)
		if (!field_locate_text(field, i, payload, &text))
			return false;
	return true;
}

static NOINLINE const char *name_first_misfit(struct payload_check *check, struct bytes payload)
{
	const struct trace_field *field = check->format->fields;
	struct bytes value;

	while (locate_whole(field, payload, &value))
		field++;
	free(check->problem);
	if (field->offset + field->size > payload.size)
		check->problem =
			mem_printf("field \"%.80s\" ends at byte %u, but the payload has %zu",
				   field->name, field->offset + field->size, payload.size);
	else
		check->problem = mem_printf("field \"%.80s\" points beyond the payload's %zu bytes",
					    field->name, payload.size);
	return check->problem;
}

const char *payload_misfit(struct payload_check *check, struct bytes payload)
{
	struct bytes value;

	if (unlikely(payload.size < check->fixed_size))
		return name_first_misfit(check, payload);
	for (size_t i = 0; i < check->dynamic_count; i++)
		if (!locate_whole(check->dynamic[i], payload, &value))
			return name_first_misfit(check, payload);
	return NULL;
}

static void describe_numbers(const struct trace_field *field, struct bytes value,
			     struct values *out)
{
	for (size_t at = 0; at + field->width <= value.size; at += field->width)
		values_number(out, NULL, payload_number_kind(field),
			      field_load(field, value.data + at));
}

static void describe_cpus(struct bytes mask, struct values *out)
{
	for (size_t i = 0; i < mask.size; i++)
		for (unsigned int bits = mask.data[i]; bits; bits &= bits - 1)
			values_number(out, NULL, VALUE_UNSIGNED, 8 * i + __builtin_ctz(bits));
}

static void describe_texts(const struct trace_field *field, struct bytes payload,
			   struct values *out)
{
	size_t stored = field_text_count(field, payload);

	for (size_t i = 0; i < field->size / FIELD_LOC_SIZE; i++) {
		struct bytes text = { 0 };

		if (i < stored)
			field_locate_text(field, i, payload, &text);
		if (text.size || !field->may_be_null)
			values_bytes(out, NULL, VALUE_TEXT, bytes_text(text));
		else if (field->ends_at_null)
			break;
		else
			values_text(out, NULL, NULL);
	}
}

static void describe_array(const struct trace_field *field, struct bytes value,
			   struct bytes payload, struct values *out)
{
	size_t array = values_open(out, field->name, VALUE_ARRAY);

	out->items[array].hex_key = field->hex_name;
	if (field->kind == FIELD_TEXTS)
		describe_texts(field, payload, out);
	else if (field->kind == FIELD_CPUS)
		describe_cpus(value, out);
	else
		describe_numbers(field, value, out);
	values_close(out, array);
}

/* @field is a text, or an array of texts. */
static bool is_null(const struct trace_field *field, struct bytes value, struct bytes payload)
{
	return field->may_be_null &&
	       !(field->kind == FIELD_TEXT ? value.size : field_text_count(field, payload));
}

void payload_describe_field(const struct trace_field *field, struct bytes payload,
			    struct values *out)
{
	struct bytes value;

	if (!locate_whole(field, payload, &value))
		return;
	if (field_is_scalar(field))
		values_number(out, field->name, payload_number_kind(field),
			      field_load(field, value.data));
	else if (is_null(field, value, payload))
		values_text(out, field->name, NULL);
	else if (field->kind == FIELD_TEXT)
		values_bytes(out, field->name, VALUE_TEXT,
			     field->length_offset ? value : bytes_text(value))
			->hex_key = field->hex_name;
	else if (field->kind == FIELD_BYTES)
		values_bytes(out, field->name, VALUE_HEX, value);
	else
		describe_array(field, value, payload, out);
}
