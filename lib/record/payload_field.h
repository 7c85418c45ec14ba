/* A field of a tracepoint's sample, by name. Each call searches the format, which must exist. */
#pragma once

#include "lib/record/source.h"
#include "lib/trace/field.h"

/* Empty if the payload has no such field. */
static inline struct bytes payload_field_bytes(const struct record *rec, const char *name)
{
	const struct trace_field *field = trace_format_field(rec->source->format, name);
	struct bytes value;

	return field && field_locate(field, rec->sample.raw, &value) ? value : (struct bytes){ 0 };
}

/* 0 if the payload has no such number. */
static inline u64 payload_field_number(const struct record *rec, const char *name)
{
	const struct trace_field *field = trace_format_field(rec->source->format, name);
	struct bytes value = payload_field_bytes(rec, name);

	return value.size && field_is_scalar(field) ? field_load(field, value.data) : 0;
}
