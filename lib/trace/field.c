#include "lib/trace/field.h"

const char *field_kind_name(enum field_kind kind)
{
	static const char *const names[] = {
		[FIELD_NUMBER] = "number",	 [FIELD_ADDRESS] = "address",
		[FIELD_BOOLEAN] = "boolean",	 [FIELD_TEXT] = "text",
		[FIELD_BYTES] = "bytes",	 [FIELD_NUMBERS] = "numbers",
		[FIELD_ADDRESSES] = "addresses", [FIELD_CPUS] = "cpus",
		[FIELD_TEXTS] = "texts",
	};

	return names[kind];
}

static bool slice(struct bytes payload, u64 offset, u64 size, struct bytes *part)
{
	if (offset + size > payload.size)
		return false;
	*part = (struct bytes){ size ? payload.data + offset : payload.data, size };
	return true;
}

/* Where nothing was stored, the kernel leaves any offset beside the length of 0. */
static bool follow(struct bytes payload, u64 word_offset, u64 base, struct bytes *value)
{
	u32 word = load_u32(payload.data + word_offset);
	u32 size = word >> 16;

	return slice(payload, size ? base + (word & 0xffff) : 0, size, value);
}

bool field_locate(const struct trace_field *field, struct bytes payload, struct bytes *value)
{
	if (!slice(payload, field->offset, field->size, value))
		return false;

	switch (field->place) {
	case FIELD_DATA_LOC:
		return follow(payload, field->offset, 0, value);
	case FIELD_REL_LOC:
		return follow(payload, field->offset, (u64)field->offset + field->size, value);
	case FIELD_REST:
		return slice(payload, field->offset, payload.size - field->offset, value);
	default:
		return true;
	}
}

bool field_locate_text(const struct trace_field *field, size_t index, struct bytes payload,
		       struct bytes *value)
{
	return follow(payload, field->offset + index * FIELD_LOC_SIZE, 0, value);
}
