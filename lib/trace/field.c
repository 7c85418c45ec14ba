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

/* Follows a __data_loc or __rel_loc @word. If its length is 0, its offset may be anything. */
static bool follow(struct bytes payload, u32 word, u64 base, struct bytes *value)
{
	u32 size = word >> 16;

	return slice(payload, size ? base + (word & 0xffff) : 0, size, value);
}

/*
 * If a pointer on the way to a probe's text is bad, the kernel leaves the text's __data_loc
 * word unfinished: the word claims all the free room, and has the same offset as the next text.
 * Old kernels do that for a bad pointer to the text itself too. @next may be 0, for no next text.
 */
static bool is_unfinished(struct bytes payload, u32 word, u64 next)
{
	return next && word >> 16 && next + FIELD_LOC_SIZE <= payload.size &&
	       (u16)word == (u16)load_u32(payload.data + next);
}

/* The __data_loc word of the text @index of @field, with no length if the word is unfinished. */
static u32 text_word(const struct trace_field *field, size_t index, struct bytes payload)
{
	u64 at = field->offset + index * FIELD_LOC_SIZE, next = at + FIELD_LOC_SIZE;
	u32 word = load_u32(payload.data + at);

	if (next + FIELD_LOC_SIZE > (u64)field->offset + field->size)
		next = field->next_text;
	return field->may_be_null && is_unfinished(payload, word, next) ? (u16)word : word;
}

size_t field_text_count(const struct trace_field *field, struct bytes payload)
{
	size_t count = 1, most = field->size / FIELD_LOC_SIZE;

	if (!field->may_be_null)
		return most;
	if (is_unfinished(payload, load_u32(payload.data + field->offset), field->next_text))
		return 0;

	/* A stored text starts where the previous text ended. Stop at the first that does not. */
	for (; count < most; count++) {
		u32 last = text_word(field, count - 1, payload);
		u32 word = text_word(field, count, payload);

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
		return follow(payload, text_word(field, 0, payload), 0, value);
	case FIELD_REL_LOC:
		return follow(payload, load_u32(value->data), (u64)field->offset + field->size,
			      value);
	case FIELD_REST:
		return slice(payload, field->offset, payload.size - field->offset, value);
	default:
		return !field->length_offset || cut_to_length(field, payload, value);
	}
}

bool field_locate_text(const struct trace_field *field, size_t index, struct bytes payload,
		       struct bytes *value)
{
	return follow(payload, text_word(field, index, payload), 0, value);
}
