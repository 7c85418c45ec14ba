/*
 * The two sides of a filter's test, against an event's format: how the kernel
 * sees the field, and which number the value stands for.
 */
#pragma once

#include "lib/filter/filter.h"
#include "lib/trace/constants.h"

enum filter_type {
	FILTER_NO_FIELD,
	FILTER_NUMBER, /* every other field, arrays included */
	FILTER_TEXT,
	FILTER_TEXT_POINTER,
	FILTER_CPU_MASK,
	FILTER_THIS_CPU, /* "cpu", on an event without a field of that name */
};

struct filter_field {
	enum filter_type type;
	const struct trace_field *field; /* null if it is not the payload's, as "cpu" is not */

	/* The kernel compares by ->size and ->is_signed. The output uses ->width and ->has_sign. */
	u32 size, width;
	bool is_signed, has_sign;

	bool is_comm;	     /* a task's name */
	bool points_to_user; /* a FILTER_TEXT_POINTER that is a system call's argument */
};

/* With a null @format, only common_pid, comm and cpu are found. */
struct filter_field filter_field_find(const struct trace_format *format, const char *name);

/* Whether the kernel can compare @field with a number. For any other size, no test is true. */
static inline bool filter_field_is_word(const struct filter_field *field)
{
	return field->size && field->size <= 8 && !(field->size & (field->size - 1));
}

/* The bit that makes the field negative in the output. */
static inline u64 filter_field_sign_bit(const struct filter_field *field)
{
	return BIT(8 * field->width - 1);
}

/* The range of the values that the output shows, widened with their sign. */
static inline u64 filter_field_min(const struct filter_field *field)
{
	return field->has_sign ? -filter_field_sign_bit(field) : 0;
}

static inline u64 filter_field_max(const struct filter_field *field)
{
	return low_bits(8 * field->width - field->has_sign);
}

/* The place of @value in that range, so that signed and unsigned values are compared alike. */
static inline u64 filter_field_rank(const struct filter_field *field, u64 value)
{
	return value - filter_field_min(field);
}

/* The most bytes that a text field can have. */
size_t filter_field_room(const struct filter_field *field);

/* Adds the names that a filter may use for the values of @field. */
void filter_field_names(const struct trace_format *format, const struct trace_field *field,
			struct constants *names);

/* Like filter_field_names(), for records that the architecture @arch wrote. */
void filter_field_names_on(const struct arch *arch, const struct trace_format *format,
			   const struct trace_field *field, struct constants *names);

/* False for ftrace:function, whose filter selects functions and has rules of its own. */
bool filter_format_is_usual(const struct trace_format *format);

/* Whether @format is one that perf2json has made for a probe's arguments. */
bool filter_format_is_probe(const struct trace_format *format);

/* All of @text as the kernel reads a number: decimal, 0x or octal, with an optional minus. */
bool filter_number_parse(const char *text, u64 *value);

/* The value of one of @names, or of a number. */
bool filter_word_value(const char *word, const struct constants *names, u64 *value);

/*
 * The value of names and numbers joined by |. On failure, *@unknown is the
 * word that is neither, and the caller frees it.
 */
bool filter_words_value(const char *words, const struct constants *names, u64 *value,
			char **unknown);

/*
 * Whether @words are names of values, not of flags, joined by |, which then means "any of
 * these".
 */
bool filter_words_are_choices(const char *words, const struct constants *names);

/* Whether @test compares a function's name with an address field that --names prints as one. */
bool filter_test_names_function(const struct filter_test *test, const struct trace_format *format);
