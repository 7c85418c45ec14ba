#include "lib/json/json_value.h"

/* jansson knows how to give a real the fewest digits that JSON needs. */
static void write_real(struct buffer *w, double real)
{
	AUTO_JSON json_t *json = json_real(real);

	jsonw_value(w, json);
}

void json_write_value(struct buffer *w, const struct value *value, const struct json_style *style)
{
	switch (value->kind) {
	case VALUE_NULL:
		buffer_literal(w, "null,");
		break;
	case VALUE_BOOL:
		jsonw_bool(w, value->number);
		break;
	case VALUE_REAL:
		write_real(w, value->real);
		break;
	case VALUE_TEXT:
		jsonw_bytes_as_string(w, value->bytes);
		break;
	case VALUE_NUMERAL:
		buffer_printf(w, style->int64_string ? "\"%.*s\"," : "%.*s,",
			      (int)value->bytes.size, value->bytes.data);
		break;
	case VALUE_HEX:
		jsonw_hex(w, value->bytes);
		break;
	case VALUE_BYTES:
		jsonw_byte_array(w, value->bytes);
		break;
	case VALUE_OBJECT:
	case VALUE_ARRAY:
		jsonw_open(w, value->kind == VALUE_OBJECT ? '{' : '[');
		value_for_each(member, value)
			json_write_member(w, member, style);
		jsonw_close(w, value->kind == VALUE_OBJECT ? '}' : ']');
		break;
	default:
		w->pos = put_integer(buffer_reserve(w, PUT_NUMBER_MAX), value->kind, value->number,
				     style);
	}
}

void json_write_hex(struct buffer *w, const struct value *value)
{
	if (value->kind == VALUE_TEXT) {
		jsonw_hex(w, value->bytes);
	} else if (value->kind == VALUE_ARRAY) {
		jsonw_open(w, '[');
		value_for_each(element, value)
			json_write_hex(w, element);
		jsonw_close(w, ']');
	} else {
		buffer_literal(w, "null,");
	}
}

void json_write_member(struct buffer *w, const struct value *value, const struct json_style *style)
{
	if (value->key)
		jsonw_name(w, value->key);

	/* Writing a text tells whether it is UTF-8, which saves a second pass over it. */
	if (value->kind != VALUE_TEXT)
		json_write_value(w, value, style);
	else if (jsonw_bytes_as_string(w, value->bytes))
		return;
	if (value->hex_key && value_needs_hex(value)) {
		jsonw_name(w, value->hex_key);
		json_write_hex(w, value);
	}
}

void json_write_members(struct buffer *w, const struct values *list, const struct json_style *style)
{
	for (size_t i = 0; i < list->count; i += 1 + list->items[i].inside)
		json_write_member(w, &list->items[i], style);
}

static void add_container(struct values *list, const char *key, const json_t *json)
{
	size_t opened = values_open(list, key, json_is_object(json) ? VALUE_OBJECT : VALUE_ARRAY);
	const json_t *member;
	const char *name;

	json_object_foreach((json_t *)json, name, member)
		values_json(list, name, member);
	for (size_t i = 0; i < json_array_size(json); i++)
		values_json(list, NULL, json_array_get(json, i));
	values_close(list, opened);
}

void values_json(struct values *list, const char *key, const json_t *json)
{
	if (json_is_object(json) || json_is_array(json))
		add_container(list, key, json);
	else if (json_is_string(json))
		values_bytes(list, key, VALUE_TEXT,
			     (struct bytes){ (const u8 *)json_string_value(json),
					     json_string_length(json) });
	else if (json_is_integer(json))
		values_number(list, key, VALUE_SIGNED, json_integer_value(json));
	else if (json_is_real(json))
		values_number(list, key, VALUE_REAL, 0)->real = json_real_value(json);
	else
		values_number(list, key, json_is_boolean(json) ? VALUE_BOOL : VALUE_NULL,
			      json_is_true(json));
}
