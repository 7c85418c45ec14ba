/*
 * A tracepoint's format file, parsed. Each field keeps what the file says, and
 * gains a shape: where its bytes are and what they mean. The shape is settled
 * here, once, so a field's JSON type can never depend on a record.
 */
#pragma once

#include "lib/abi/arch.h"
#include "lib/base/error.h"

/* The system of every probe that perf2json defines starts with this. */
#define PROBE_GROUP_PREFIX "perf2json_"

enum field_place {
	FIELD_FIXED,	/* at its offset */
	FIELD_DATA_LOC, /* a word there holds a length and an offset into the payload */
	FIELD_REL_LOC,	/* as FIELD_DATA_LOC, but the offset counts from the field's end */
	FIELD_REST,	/* from its offset to the end of the payload */
};

enum field_kind {
	FIELD_NUMBER,
	FIELD_ADDRESS,
	FIELD_BOOLEAN,
	FIELD_TEXT,
	FIELD_BYTES,
	FIELD_NUMBERS,
	FIELD_ADDRESSES,
	FIELD_CPUS,
	FIELD_TEXTS, /* a fixed array of FIELD_DATA_LOC words */
};

struct trace_field {
	char *name; /* unique in its format, and needs no escaping in JSON */
	char *type; /* the declaration without the name */
	u32 offset, size;
	bool is_signed;
	bool is_common; /* a field of every tracepoint, or of every system call */

	enum field_place place;
	enum field_kind kind;
	u8 width;	/* of the value or of one element: 1, 2, 4 or 8 bytes */
	bool has_sign;	/* of the value; for a syscall's argument, is_signed is wrong */
	char *hex_name; /* of text: the key for its bytes, as unique as the name */

	/* For the texts of a probe that perf2json has defined. */
	bool may_be_null;  /* a text that the kernel could not read is null, not "" */
	bool ends_at_null; /* an array of texts that ends at a null pointer, as argv does */
	u32 next_text;	   /* the offset of the next field that is a text, or 0 */
	u32 length_offset; /* of the 64-bit length of a text that has no NUL, or 0 */
};

struct trace_format {
	char *system, *name;
	char *text; /* the whole file */
	u64 id;
	struct trace_field *fields;
	size_t field_count;
	char *print_fmt; /* empty if the file has none */
	unsigned int long_size;
};

/* @system is the directory that the file was in, and @arch the machine that wrote it. */
struct error *trace_format_parse(const char *system, const char *text, const struct arch *arch,
				 struct trace_format **out);
void trace_format_free(struct trace_format *format);

static inline void trace_format_release(struct trace_format **format)
{
	trace_format_free(*format);
}

#define AUTO_TRACE_FORMAT AUTO(trace_format_release)

/* Null if there is no such field. */
const struct trace_field *trace_format_field(const struct trace_format *format, const char *name);
