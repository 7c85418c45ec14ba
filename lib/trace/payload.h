/* A tracepoint's payload: whether it fits its format, and the values of its fields. */
#pragma once

#include "lib/base/value.h"
#include "lib/trace/field.h"

/* What must hold for a payload to fit, worked out once from its format. */
struct payload_check {
	const struct trace_format *format;
	u64 fixed_size;			    /* the end of the last field's fixed part */
	const struct trace_field **dynamic; /* the fields that point into the payload */
	size_t dynamic_count;
	char *problem; /* the last answer of payload_misfit() */
};

/* Whether @field points into the payload, so that the payload's size cannot show that it fits. */
static inline bool payload_field_is_dynamic(const struct trace_field *field)
{
	return field->place != FIELD_FIXED || field->kind == FIELD_TEXTS;
}

/* @format must outlive @check. */
void payload_check_init(struct payload_check *check, const struct trace_format *format);
void payload_check_free(struct payload_check *check);

/*
 * Null if every field fits. Otherwise a message about the first that does not, which is valid until
 * the next call.
 */
const char *payload_misfit(struct payload_check *check, struct bytes payload);

/* How the value of a field that field_is_scalar(), or one element of an array, is shown. */
static inline enum value_kind payload_number_kind(const struct trace_field *field)
{
	if (field->kind == FIELD_ADDRESS || field->kind == FIELD_ADDRESSES)
		return VALUE_ADDRESS;
	if (field->kind == FIELD_BOOLEAN)
		return VALUE_BOOL;
	if (field->width == 8)
		return field->has_sign ? VALUE_S64 : VALUE_U64;
	return field->has_sign ? VALUE_SIGNED : VALUE_UNSIGNED;
}

/* Adds the value of @field under its name, or nothing if it does not fit. */
void payload_describe_field(const struct trace_field *field, struct bytes payload,
			    struct values *out);
