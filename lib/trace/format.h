/* A tracepoint's format file, parsed. */
#pragma once

#include "lib/abi/arch.h"
#include "lib/base/error.h"

struct trace_field {
	char *name; /* unique in its format */
	char *type; /* the declaration without the name */
	u32 offset, size;
	bool is_signed;
};

struct trace_format {
	char *system, *name;
	u64 id;
	struct trace_field *fields;
	size_t field_count;
	char *print_fmt;
};

/* @system is the directory that the file was in, and @arch the machine that wrote it. */
struct error *trace_format_parse(const char *system, const char *text, const struct arch *arch,
				 struct trace_format **out);
void trace_format_free(struct trace_format *format);
