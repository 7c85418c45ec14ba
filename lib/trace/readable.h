/*
 * Readable forms of a payload's fields, for --names. Most come from the
 * format's "print fmt". A value that has no such form is left out.
 */
#pragma once

#include "lib/base/buffer.h"
#include "lib/trace/constants.h"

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

/* Adds the names that @field can get, with their values. Addresses and symbols have none. */
void readable_constants(const struct readable_plan *plan, const struct trace_field *field,
			struct constants *list);

/*
 * The readable form of each of the format's fields, in order; empty for a field that has none. The
 * result is valid until the next call. @kernel may be null.
 */
const struct bytes *readable_names(struct readable_plan *plan, struct bytes payload,
				   const struct kernel_lookup *kernel);

/* As readable_names(), for a 32-bit task, whose system calls have other numbers. */
const struct bytes *readable_names_compat(struct readable_plan *plan, struct bytes payload,
					  const struct kernel_lookup *kernel);
