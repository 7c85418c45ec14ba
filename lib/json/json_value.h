/* Typed values as JSON, and jansson's values as typed ones. */
#pragma once

#include "lib/base/value.h"
#include "lib/json/jsonw.h"

struct json_style {
	bool int64_string; /* integers whose C type has 64 bits are quoted */
	u64 origin;	   /* what timestamps count from, or 0 */
};

/* A value for which value_is_integer() holds, into PUT_NUMBER_MAX bytes of room. */
static ALWAYS_INLINE char *put_integer(char *p, enum value_kind kind, u64 number,
				       const struct json_style *style)
{
	switch (kind) {
	case VALUE_UNSIGNED:
		return put_unsigned(p, number, false);
	case VALUE_SIGNED:
		return put_signed(p, (s64)number, false);
	case VALUE_U64:
		return put_unsigned(p, number, style->int64_string);
	case VALUE_S64:
		return put_signed(p, (s64)number, style->int64_string);
	case VALUE_TIME:
		if (style->origin && number)
			return put_signed(p, (s64)(number - style->origin), style->int64_string);
		return put_unsigned(p, number, style->int64_string);
	case VALUE_ADDRESS:
		return put_address(p, number);
	default:
		return put_unsigned(p, number, true);
	}
}

/* @value without its key. Like all that jsonw.h writes, it is followed by a comma. */
void json_write_value(struct buffer *w, const struct value *value, const struct json_style *style);

/* The bytes of a text as hex, or an array of such for an array of texts. */
void json_write_hex(struct buffer *w, const struct value *value);

/* @value with its key, if it has one. A text that is not UTF-8 is followed by its ->hex_key. */
void json_write_member(struct buffer *w, const struct value *value, const struct json_style *style);

/* json_write_member() for each top-level value of @list. */
void json_write_members(struct buffer *w, const struct values *list,
			const struct json_style *style);

/* Adds @json, which must outlive the list. Its integers are never quoted. */
void values_json(struct values *list, const char *key, const json_t *json);
