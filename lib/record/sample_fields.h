/*
 * The keys of a line's "sample". This one table drives locating, every output format, the schema
 * and the reference. Its rows are in the order in which the kernel writes the fields, which differs
 * from the order of the PERF_SAMPLE_* bits and from the comment in linux/perf_event.h.
 */
#pragma once

#include "lib/record/members.h"
#include "lib/record/record.h"

struct sample_field {
	const char *key; /* null ends the table */
	u64 bit;	 /* PERF_SAMPLE_* or SAMPLE_*; one bit may have several keys */
	const char *doc;

	/* For a number: where it lies in struct sample. See also sample_field_width(). */
	size_t offset;
	enum value_kind kind;

	/* Takes the field's bytes from @c. If null, one word is taken, and goes to ->offset. */
	void (*locate)(struct cursor *c, const struct attr *attr, struct sample *s);

	/* For all but numbers: adds the value under @key, or nothing if there is none. */
	void (*describe)(const struct record *rec, const char *key, struct values *out);
	const char *schema;	  /* JSON Schema, written with ' for " */
	const struct part *parts; /* bit fields: more keys of the object, or of each element */
};

extern const struct sample_field sample_fields[];

/* Null if there is no such key. */
const struct sample_field *sample_field_find(const char *key);

/* For a row that has no ->describe: its number's size in bytes, and its value. */
static inline size_t sample_field_width(const struct sample_field *field)
{
	return field->kind <= VALUE_SIGNED ? 4 : 8;
}

static inline u64 sample_field_number(const struct sample_field *field, const struct sample *s)
{
	const u8 *at = (const u8 *)s + field->offset;

	if (field->kind == VALUE_SIGNED)
		return (s32)load_u32(at);
	return sample_field_width(field) == 4 ? load_u32(at) : load_u64(at);
}

/*
 * Whether the sample @rec is decoded and undamaged, and has only fields of one word and perhaps a
 * payload whose fields are all at fixed offsets. Any other sample of its source that has the same
 * header and payload size is then undamaged too, and has each field at the same offset.
 */
bool sample_is_flat(const struct record *rec);

/* Where a flat sample of @attr has the word that is at @offset in struct sample; 0 if nowhere. */
size_t sample_wire_offset(const struct attr *attr, size_t offset);

void sample_field_describe(const struct sample_field *field, const struct record *rec,
			   struct values *out);

/* Adds an object with those of the record's shown fields that are in the mask @fields. */
void sample_describe(const struct record *rec, const char *key, u64 fields, struct values *out);
