/*
 * A payload as a row of spans, sorted by offset, for the views that draw it.
 * Every byte is in a span; a byte is in two only where fields overlap.
 */
#pragma once

#include "lib/trace/format.h"

enum span_role {
	SPAN_VALUE,
	SPAN_POINTER, /* the fixed part of a dynamic field */
	SPAN_HOLE,    /* between fields, or after the last */
};

struct span {
	u64 offset, size;
	enum span_role role;
	const struct trace_field *field; /* null for a hole */
	size_t element;			 /* which text of a FIELD_TEXTS */
};

struct layout {
	struct span *spans;
	size_t count;
	u64 size;
};

/* The fixed part, as the format alone gives it. */
void layout_of_format(const struct trace_format *format, struct layout *layout);

/* All of @payload, with its dynamic data. Whatever does not fit is left out. */
void layout_of_payload(const struct trace_format *format, struct bytes payload,
		       struct layout *layout);

static inline void layout_free(struct layout *layout)
{
	free(layout->spans);
}

#define AUTO_LAYOUT AUTO(layout_free)
