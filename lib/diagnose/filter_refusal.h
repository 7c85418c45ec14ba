/* Why the kernel refused a filter. It gives only an errno, so the text is read again here. */
#pragma once

#include "lib/event/event.h"
#include "lib/filter/value.h"

/* The arguments are those of diagnose_set_filter(). */
struct error *filter_explain(const struct event *event, const char *written, const char *sent,
			     int code);

/* The first fault in @text, or null. Without a @format only the syntax is checked. */
struct error *filter_find_fault(const char *text, const struct trace_format *format);

/* What only some kernels refuse, in a filter that has no such fault; or null. */
struct error *filter_find_doubt(const char *text, const struct trace_format *format);

/* For filter_refusal.c: a fault in the syntax, and one in a test's field or value. */
struct error *filter_explain_syntax(const struct filter *filter);
struct error *filter_explain_test(const struct filter_test *test,
				  const struct trace_format *format);

/* A number that is too large for its field. Some kernels refuse it, and others cut it down. */
struct error *filter_explain_range(const struct filter_test *test,
				   const struct trace_format *format);

/* An explanation; error_hint() adds its fix. */
#define FILTER_FAULT(...) error_field(error_new(ERROR_SYSTEM, __VA_ARGS__), "filter")

/* The least and greatest number that the kernel can find in @field. */
static inline s64 filter_field_min(const struct filter_field *field)
{
	return field->is_signed ? (s64)~low_bits(8 * field->size - 1) : 0;
}

static inline u64 filter_field_max(const struct filter_field *field)
{
	return low_bits(8 * field->size - field->is_signed);
}

/* Whether the kernel can compare @field with a number. For any other size, no test is true. */
static inline bool filter_field_is_word(const struct filter_field *field)
{
	return field->size && field->size <= 8 && !(field->size & (field->size - 1));
}

/* Whether @value loses no bits in @field, which is a word. */
static inline bool filter_field_holds(const struct filter_field *field, u64 value)
{
	return value <= low_bits(8 * field->size) ||
	       (field->is_signed && (s64)value < 0 && (s64)value >= filter_field_min(field));
}

/* The bit that makes the field negative in the output. */
static inline u64 filter_field_sign_bit(const struct filter_field *field)
{
	return BIT(8 * field->field->width - 1);
}
