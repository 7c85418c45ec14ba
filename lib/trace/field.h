/* Reading one field out of a payload. Every access is checked against the payload's size. */
#pragma once

#include "lib/base/cursor.h"
#include "lib/trace/format.h"

#define FIELD_LOC_SIZE 4

/* A probe's array of this type is a text, whose length is in the field with this suffix. */
#define FIELD_COUNTED_TYPE "__counted char"
#define FIELD_LENGTH_SUFFIX "_len"

/*
 * The kernel stores a probe's strings in order until their room runs out, and cuts one without a
 * sign. So a short string follows the others, under this name. The field is a boolean: whether the
 * kernel had room left for that string.
 */
#define FIELD_WHOLE_NAME "__probe_whole"

/* Starts the name of each field that the kernel or perf2json adds to a probe's arguments. */
#define FIELD_PROBE_PREFIX "__probe_"

static inline bool field_name_has_probe_prefix(const char *name)
{
	return !strncmp(name, FIELD_PROBE_PREFIX, strlen(FIELD_PROBE_PREFIX));
}

/* "number", "text", ...: the word for how a kind is printed. */
const char *field_kind_name(enum field_kind kind);

static inline bool field_is_scalar(const struct trace_field *field)
{
	return field->kind <= FIELD_BOOLEAN;
}

/* The low @width bytes of @value, widened to 64 bits. */
static inline u64 field_extend(u64 value, unsigned int width, bool has_sign)
{
	unsigned int spare = 64 - 8 * width;

	return has_sign ? (u64)((s64)(value << spare) >> spare) : value << spare >> spare;
}

/* The value, or the element, whose ->width bytes are at @at. */
static inline u64 field_load(const struct trace_field *field, const u8 *at)
{
	switch (field->width) {
	case 1:
		return field_extend(*at, 1, field->has_sign);
	case 2:
		return field_extend(load_u16(at), 2, field->has_sign);
	case 4:
		return field_extend(load_u32(at), 4, field->has_sign);
	default:
		return load_u64(at);
	}
}

/* Finds the bytes of the value, wherever they are. False if they do not fit the payload. */
bool field_locate(const struct trace_field *field, struct bytes payload, struct bytes *value);

/* How many texts the kernel has stored in a FIELD_TEXTS that field_locate() has found. */
size_t field_text_count(const struct trace_field *field, struct bytes payload);

/* As field_locate(), for one text of a FIELD_TEXTS that field_locate() has found. */
bool field_locate_text(const struct trace_field *field, size_t index, struct bytes payload,
		       struct bytes *value);
