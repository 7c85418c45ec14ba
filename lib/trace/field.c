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

/* Follows a __data_loc or __rel_loc word. If its length is 0, its offset may be anything. */
static bool follow(struct bytes payload, u64 word_offset, u64 base, struct bytes *value)
{
	u32 word = load_u32(payload.data + word_offset);
	u32 size = word >> 16;

	return slice(payload, size ? base + (word & 0xffff) : 0, size, value);
}

/*
 * If a pointer on the way to a probe's text is bad, the kernel leaves the text's __data_loc
 * word unfinished: the word claims all the free room, and has the same offset as the next text.
 */
static bool was_skipped(const struct trace_field *field, struct bytes payload)
{
	u32 word = load_u32(payload.data + field->offset);

	return field->next_text && word >> 16 &&
	       (u64)field->next_text + FIELD_LOC_SIZE <= payload.size &&
	       (u16)word == (u16)load_u32(payload.data + field->next_text);
}

size_t field_text_count(const struct trace_field *field, struct bytes payload)
{
	size_t count = 1, most = field->size / FIELD_LOC_SIZE;

	if (!field->may_be_null)
		return most;
	if (was_skipped(field, payload))
		return 0;

	/* Each text starts where the last one ended; words that the kernel never reached do not. */
	for (const u8 *at = payload.data + field->offset; count < most; count++) {
		u32 last = load_u32(at), word = load_u32(at += FIELD_LOC_SIZE);

		if ((u16)word != (u16)(last + (last >> 16)))
			return count == 1 && !(last >> 16) ? 0 : count;
	}
	return count;
}

static bool cut_to_length(const struct trace_field *field, struct bytes payload, struct bytes *text)
{
	struct bytes length;

	if (!slice(payload, field->length_offset, sizeof(u64), &length))
		return false;
	text->size = min_u64(text->size, load_u64(length.data));
	return true;
}

bool field_locate(const struct trace_field *field, struct bytes payload, struct bytes *value)
{
	if (!slice(payload, field->offset, field->size, value))
		return false;

	switch (field->place) {
	case FIELD_DATA_LOC:
		if (unlikely(was_skipped(field, payload)))
			return slice(payload, 0, 0, value);
		return follow(payload, field->offset, 0, value);
	case FIELD_REL_LOC:
		return follow(payload, field->offset, (u64)field->offset + field->size, value);
	case FIELD_REST:
		return slice(payload, field->offset, payload.size - field->offset, value);
	default:
		return !field->length_offset || cut_to_length(field, payload, value);
	}
}

bool field_locate_text(const struct trace_field *field, size_t index, struct bytes payload,
		       struct bytes *value)
{
	return follow(payload, field->offset + index * FIELD_LOC_SIZE, 0, value);
}
