#include "lib/output/text_value.h"

#define ADDRESS_DIGITS 16

/* A copy of a user stack is thousands of digits that nobody reads. */
#define HEX_DIGITS_SHOWN 32

u64 value_integer(const json_t *value)
{
	if (json_is_string(value))
		return strtoull(json_string_value(value), NULL, 10);
	return json_integer_value(value);
}

static bool needs_quotes(struct bytes text)
{
	for (size_t i = 0; i < text.size; i++)
		if (text.data[i] <= ' ' || text.data[i] == '"' || text.data[i] == '\\')
			return true;
	return !text.size;
}

void value_write_string(struct textw *tw, enum style style, const json_t *string)
{
	struct bytes text = { (const u8 *)json_string_value(string), json_string_length(string) };

	if (!needs_quotes(text)) {
		textw_write(tw, style, text);
		return;
	}

	AUTO_FREE u8 *quoted = mem_array(text.size + 1, 2);
	size_t size = 0;

	quoted[size++] = '"';
	for (size_t i = 0; i < text.size; i++) {
		u8 byte = text.data[i];

		if (byte == '"' || byte == '\\' || byte == '\n' || byte == '\t')
			quoted[size++] = '\\';
		quoted[size++] = byte == '\n' ? 'n' : byte == '\t' ? 't' : byte;
	}
	quoted[size++] = '"';
	textw_write(tw, style, (struct bytes){ quoted, size });
}

static void write_scalar_string(struct textw *tw, const json_t *string)
{
	const char *text = json_string_value(string);
	const char *digits = strncmp(text, "0x", 2) ? text + (*text == '-') : text + 2;
	size_t count = strspn(digits, "0123456789abcdef");

	if (!count || digits + count != text + json_string_length(string))
		value_write_string(tw, STYLE_TEXT, string);
	else if (digits == text + 2 && count == ADDRESS_DIGITS)
		textw_printf(tw, STYLE_PLAIN, "0x%llx", strtoull(digits, NULL, 16));
	else
		textw_puts(tw, digits[strspn(digits, "0123456789")] ? STYLE_TEXT : STYLE_PLAIN,
			   text);
}

static void write_array(struct textw *tw, const json_t *array)
{
	textw_puts(tw, STYLE_PLAIN, "[");
	for (size_t i = 0; i < json_array_size(array); i++) {
		textw_puts(tw, STYLE_PLAIN, i ? "," : "");
		value_write(tw, json_array_get(array, i));
	}
	textw_puts(tw, STYLE_PLAIN, "]");
}

static void write_object(struct textw *tw, const json_t *object)
{
	size_t count = 0;
	const char *key;
	json_t *value;

	textw_puts(tw, STYLE_PLAIN, "{");
	json_object_foreach((json_t *)object, key, value) {
		textw_skip(tw, count++ > 0);
		textw_printf(tw, STYLE_FAINT, "%s=", key);
		if (!strcmp(key, "hex") && json_string_length(value) > HEX_DIGITS_SHOWN)
			textw_printf(tw, STYLE_PLAIN, "%.*s...", HEX_DIGITS_SHOWN,
				     json_string_value(value));
		else
			value_write(tw, value);
	}
	textw_puts(tw, STYLE_PLAIN, "}");
}

void value_write(struct textw *tw, const json_t *value)
{
	if (json_is_string(value))
		write_scalar_string(tw, value);
	else if (json_is_integer(value))
		textw_printf(tw, STYLE_PLAIN, "%lld", (s64)json_integer_value(value));
	else if (json_is_real(value))
		textw_printf(tw, STYLE_PLAIN, "%.17g", json_real_value(value));
	else if (json_is_array(value))
		write_array(tw, value);
	else if (json_is_object(value))
		write_object(tw, value);
	else if (json_is_boolean(value))
		textw_puts(tw, STYLE_PLAIN, json_is_true(value) ? "true" : "false");
	else
		textw_puts(tw, STYLE_FAINT, "-");
}

void value_write_key(struct textw *tw, const char *key)
{
	textw_skip(tw, 1);
	textw_printf(tw, STYLE_FAINT, "%s=", key);
}
