/*
 * Readable forms of a payload's fields, for --names. Most come from the
 * format's "print fmt". A value that has no such form is left out.
 */
#pragma once

#include "lib/json/jsonw.h"
#include "lib/trace/format.h"

/* Names the kernel address, or returns null. The name is valid until the next call. */
struct kernel_lookup {
	const char *(*find)(void *context, u64 address, u64 *offset);
	void *context;
};

struct readable_plan;

/* Never fails: what it does not understand gets no name. @format must outlive the plan. */
struct readable_plan *readable_plan_new(const struct trace_format *format, const struct arch *arch);
void readable_plan_free(struct readable_plan *plan);

/* Whether @field, which is one of the format's, can get a name. */
bool readable_covers(const struct readable_plan *plan, const struct trace_field *field);

/* Writes the object under "names". @kernel may be null. */
void readable_emit(const struct readable_plan *plan, struct bytes payload,
		   const struct kernel_lookup *kernel, struct buffer *w);
