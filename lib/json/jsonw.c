#include "lib/json/jsonw.h"

#include "lib/base/utf8.h"

static const char hex_digits[] = "0123456789abcdef";

#define DECADE(tens) \
	tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"

static const char digit_pairs[] = DECADE("0") DECADE("1") DECADE("2") DECADE("3") DECADE("4")
	DECADE("5") DECADE("6") DECADE("7") DECADE("8") DECADE("9");

/* put_two() and put_four() write exactly that many digits, with leading zeros. */

static inline char *put_two(char *p, u32 value)
{
	return put_raw(p, digit_pairs + 2 * value, 2);
}

static inline char *put_four(char *p, u32 value)
{
	return put_two(put_two(p, value / 100), value % 100);
}

/*
 * put_up_to_*() write no leading zeros. They choose the length by branching: a field's length
 * rarely changes, and a predicted branch lets the next field start before this one's arithmetic
 * ends.
 */

static inline char *put_up_to_two(char *p, u32 value)
{
	if (value >= 10)
		return put_two(p, value);
	*p = (char)('0' + value);
	return p + 1;
}

static inline char *put_up_to_four(char *p, u32 value)
{
	return value < 100 ? put_up_to_two(p, value)
			   : put_two(put_up_to_two(p, value / 100), value % 100);
}

static inline char *put_up_to_eight(char *p, u32 value)
{
	return value < 10000 ? put_up_to_four(p, value)
			     : put_four(put_up_to_four(p, value / 10000), value % 10000);
}

char *put_digits(char *p, u64 value)
{
	const u64 eight = 100000000;

	if (value < eight)
		return put_up_to_eight(p, value);
	if (value < eight * eight)
		p = put_up_to_eight(p, value / eight);
	else
		p = put_eight_digits(put_up_to_four(p, value / (eight * eight)),
				     value / eight % eight);
	return put_eight_digits(p, value % eight);
}

char *put_address(char *p, u64 value)
{
	return put_literal(put_sixteen_hex(put_literal(p, "\"0x"), value), "\",");
}

void jsonw_name(struct buffer *w, const char *name)
{
	jsonw_bytes_as_string(w, bytes_of(name));
	w->pos[-1] = ':';
}

static inline char hex_digit(signed char nibble)
{
	return (char)(nibble + (nibble > 9 ? 'a' - 10 : '0'));
}

static ALWAYS_INLINE char *put_hex_bytes(char *restrict p, const u8 *restrict bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		p[2 * i] = hex_digit((signed char)(bytes[i] >> 4));
		p[2 * i + 1] = hex_digit((signed char)(bytes[i] & 15));
	}
	return p + 2 * size;
}

/*
 * Works in blocks of 16 bytes, since compilers vectorise a loop of a fixed length, and a sampled
 * stack has thousands of bytes.
 */
char *put_hex(char *p, struct bytes bytes)
{
	for (; bytes.size >= 16; bytes.data += 16, bytes.size -= 16)
		p = put_hex_bytes(p, bytes.data, 16);
	return put_hex_bytes(p, bytes.data, bytes.size);
}

void jsonw_hex(struct buffer *w, struct bytes bytes)
{
	char *p = put_literal(buffer_reserve(w, 2 * bytes.size + 3), "\"");

	w->pos = put_literal(put_hex(p, bytes), "\",");
}

void jsonw_byte_array(struct buffer *w, struct bytes bytes)
{
	char *p = buffer_reserve(w, 4 * bytes.size + PUT_NUMBER_MAX);

	*p++ = '[';
	for (size_t i = 0; i < bytes.size; i++)
		p = put_unsigned(p, bytes.data[i], false);
	w->pos = p;
	jsonw_close(w, ']');
}

static char *put_escape(char *p, u8 code)
{
	*p++ = '\\';
	if (code == '"' || code == '\\') {
		*p++ = (char)code;
	} else if (code == '\n' || code == '\t') {
		*p++ = code == '\n' ? 'n' : 't';
	} else {
		p = put_literal(p, "u00");
		*p++ = hex_digits[code >> 4];
		*p++ = hex_digits[code & 15];
	}
	return p;
}

/* DEL and the C1 controls are escaped too, since the line may be shown on a terminal. */
bool jsonw_bytes_as_string(struct buffer *w, struct bytes text)
{
	char *p = buffer_reserve(w, 6 * text.size + 3);
	bool valid = true;

	*p++ = '"';
	if (text.size && utf8_is_plain(text)) {
		w->pos = put_literal(put_raw(p, text.data, text.size), "\",");
		return true;
	}
	for (size_t i = 0; i < text.size;) {
		u8 byte = text.data[i];
		u32 code;

		if (byte >= ' ' && byte < 0x7f && byte != '"' && byte != '\\') {
			*p++ = (char)byte;
			i++;
			continue;
		}

		size_t length = utf8_read(text.data + i, text.size - i, &code);

		if (!length) {
			p = put_literal(p, UTF8_REPLACEMENT);
			valid = false;
			length = 1;
		} else if (code < 0xa0) {
			p = put_escape(p, code);
		} else {
			p = put_raw(p, text.data + i, length);
		}
		i += length;
	}
	w->pos = put_literal(p, "\",");
	return valid;
}

void jsonw_string(struct buffer *w, const char *text)
{
	if (text)
		jsonw_bytes_as_string(w, bytes_of(text));
	else
		buffer_literal(w, "null,");
}

static int append_dump(const char *text, size_t size, void *w)
{
	buffer_add(w, text, size);
	return 0;
}

void jsonw_value(struct buffer *w, const json_t *value)
{
	json_dump_callback(value ? value : json_null(), append_dump, w,
			   JSON_COMPACT | JSON_ENCODE_ANY);
	buffer_literal(w, ",");
}

void jsonw_line(struct buffer *w, const json_t *value)
{
	jsonw_value(w, value);
	w->pos[-1] = '\n';
}

json_t *json_text(const char *text)
{
	AUTO_BUFFER struct buffer w = { 0 };
	json_t *value = text ? json_string(text) : json_null();

	if (value)
		return value;
	jsonw_string(&w, text);
	return json_loadb(w.start, buffer_size(&w) - 1, JSON_DECODE_ANY, NULL);
}
