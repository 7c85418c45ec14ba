#include "lib/output/text/value.h"

#include "lib/base/cursor.h"
#include "lib/base/utf8.h"

/* stack_user and aux can have thousands of bytes, so only their start is shown. */
#define HEX_BYTES_SHOWN 16

static bool needs_quotes(struct bytes text)
{
	for (size_t i = 0; i < text.size; i++)
		if (text.data[i] <= ' ' || text.data[i] == '"' || text.data[i] == '\\')
			return true;
	return !text.size;
}

static void write_text(struct textw *tw, enum style style, struct bytes text, bool quoted)
{
	char *p = textw_begin(tw, style, UTF8_ESCAPE_SIZE * text.size + sizeof("''"));

	if (!quoted && utf8_is_plain(text)) {
		textw_end_ascii(tw, put_raw(p, text.data, text.size));
		return;
	}
	p = quoted ? put_literal(p, "\"") : p;
	for (size_t i = 0, length; i < text.size; i += length ?: 1) {
		u32 code = text.data[i];

		length = code < 0x80 ? 1 : utf8_read(text.data + i, text.size - i, &code);
		if (quoted && (code == '"' || code == '\\' || code == '\n' || code == '\t')) {
			*p++ = '\\';
			*p++ = (char)(code == '\n' ? 'n' : code == '\t' ? 't' : code);
		} else if (code >= ' ' && code < 0x7f) {
			*p++ = (char)code;
		} else if (length) {
			p = utf8_put_printable(p, (struct bytes){ text.data + i, length });
		} else {
			p = put_literal(p, UTF8_REPLACEMENT);
		}
	}
	textw_end(tw, quoted ? put_literal(p, "\"") : p);
}

void text_write_string(struct textw *tw, enum style style, struct bytes text)
{
	write_text(tw, style, text, needs_quotes(text));
}

void text_write_quoted(struct textw *tw, enum style style, struct bytes text)
{
	write_text(tw, style, text, true);
}

void text_write_bare(struct textw *tw, enum style style, struct bytes text)
{
	if (text.size)
		write_text(tw, style, text, false);
}

char *put_short_hex(char *p, u64 number)
{
	p = put_literal(p, "0x");
	for (int shift = (63 - __builtin_clzll(number | 1)) & ~3; shift >= 0; shift -= 4)
		*p++ = "0123456789abcdef"[number >> shift & 15];
	return p;
}

static char *put_text_integer(char *p, const struct value *value)
{
	if (value->kind == VALUE_ADDRESS)
		return put_short_hex(p, value->number);
	if (value_is_negative(value))
		return put_digits(put_literal(p, "-"), -value->number);
	return put_digits(p, value->number);
}

static void write_integer(struct textw *tw, const struct value *value)
{
	textw_end_ascii(tw, put_text_integer(textw_begin(tw, STYLE_PLAIN, PUT_NUMBER_MAX), value));
}

static void write_mark(struct textw *tw, char mark)
{
	textw_end_ascii(tw, put_raw(textw_begin(tw, STYLE_PLAIN, 1), &mark, 1));
}

static void write_hex(struct textw *tw, enum style style, struct bytes bytes, const char *after)
{
	char *p = textw_begin(tw, style, 2 * bytes.size + strlen(after));

	textw_end(tw, stpcpy(put_hex(p, bytes), after));
}

static void write_hex_string(struct textw *tw, const char *key, struct bytes bytes)
{
	if (bytes.size > HEX_BYTES_SHOWN && key && !strcmp(key, "hex"))
		write_hex(tw, STYLE_PLAIN, (struct bytes){ bytes.data, HEX_BYTES_SHOWN }, "...");
	else
		write_hex(tw, STYLE_TEXT, bytes, bytes.size ? "" : "\"\"");
}

static void write_key(struct textw *tw, const char *key)
{
	struct bytes text = bytes_of(key);
	char *p = textw_begin(tw, STYLE_FAINT, UTF8_ESCAPE_SIZE * text.size + 1);

	if (utf8_is_plain(text))
		textw_end_ascii(tw, put_literal(put_raw(p, text.data, text.size), "="));
	else
		textw_end(tw, put_literal(utf8_put_printable(p, text), "="));
}

void text_write_key(struct textw *tw, const char *key)
{
	textw_skip(tw, 1);
	write_key(tw, key);
}

/* The bytes of a text, or of each text in an array, under the value's hex key. */
static void write_hex_member(struct textw *tw, const struct value *value)
{
	text_write_key(tw, value->hex_key);
	if (value->kind == VALUE_TEXT) {
		write_hex_string(tw, NULL, value->bytes);
		return;
	}
	textw_puts(tw, STYLE_PLAIN, "[");
	value_for_each(element, value) {
		textw_puts(tw, STYLE_PLAIN, element > value + 1 ? "," : "");
		write_hex_string(tw, NULL,
				 element->kind == VALUE_TEXT ? element->bytes
							     : (struct bytes){ 0 });
	}
	textw_puts(tw, STYLE_PLAIN, "]");
}

static void write_keyed(struct textw *tw, const struct value *value, u64 origin)
{
	write_key(tw, value->key);
	text_write_value(tw, value, origin);
	if (value->hex_key && value_needs_hex(value))
		write_hex_member(tw, value);
}

static void write_container(struct textw *tw, const struct value *value, u64 origin)
{
	bool is_object = value->kind == VALUE_OBJECT;

	write_mark(tw, is_object ? '{' : '[');
	value_for_each(member, value) {
		if (is_object) {
			textw_skip(tw, member > value + 1);
			write_keyed(tw, member, origin);
		} else if (value_is_integer(member) && member->kind != VALUE_TIME) {
			char *p = textw_begin(tw, STYLE_PLAIN, PUT_NUMBER_MAX + 1);

			*p = ',';
			textw_end_ascii(tw, put_text_integer(p + (member > value + 1), member));
		} else {
			if (member > value + 1)
				write_mark(tw, ',');
			text_write_value(tw, member, origin);
		}
	}
	write_mark(tw, is_object ? '}' : ']');
}

void text_write_value(struct textw *tw, const struct value *value, u64 origin)
{
	struct value time;

	switch (value->kind) {
	case VALUE_NULL:
		textw_puts(tw, STYLE_FAINT, "-");
		break;
	case VALUE_BOOL:
		textw_puts(tw, STYLE_PLAIN, value->number ? "true" : "false");
		break;
	case VALUE_TIME:
		time = value_of_time(value->number, origin);
		write_integer(tw, &time);
		break;
	case VALUE_REAL:
		textw_printf(tw, STYLE_PLAIN, "%.17g", value->real);
		break;
	case VALUE_TEXT:
		text_write_string(tw, STYLE_TEXT, value->bytes);
		break;
	case VALUE_NUMERAL:
		textw_write(tw, STYLE_PLAIN, value->bytes);
		break;
	case VALUE_HEX:
		write_hex_string(tw, value->key, value->bytes);
		break;
	case VALUE_BYTES:
		write_hex(tw, STYLE_PLAIN, value->bytes, "");
		break;
	case VALUE_OBJECT:
	case VALUE_ARRAY:
		write_container(tw, value, origin);
		break;
	default:
		write_integer(tw, value);
	}
}

void text_write_member(struct textw *tw, const struct value *value, u64 origin)
{
	textw_skip(tw, 1);
	write_keyed(tw, value, origin);
}
