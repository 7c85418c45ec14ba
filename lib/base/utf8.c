#include "lib/base/utf8.h"

#include <stdio.h>
#include <string.h>

#include "lib/base/cursor.h"
#include "lib/base/mem.h"

size_t utf8_read(const u8 *text, size_t size, u32 *code)
{
	static const u32 smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	u32 value = text[0];

	*code = value;
	if (value < 0x80)
		return 1;

	size_t length = value >= 0xf0 ? 4 : value >= 0xe0 ? 3 : 2;

	if (value < 0xc0 || value > 0xf4 || length > size)
		return 0;
	value &= 0x7fU >> length;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		value = value << 6 | (text[i] & 0x3f);
	}
	if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value < 0xe000))
		return 0;
	*code = value;
	return length;
}

bool utf8_is_valid(struct bytes text)
{
	u32 code;

	for (size_t i = 0, length; i < text.size; i += length)
		if (!(length = utf8_read(text.data + i, text.size - i, &code)))
			return false;
	return true;
}

/*
 * utf8_is_plain() for eight bytes at once. The five terms set a byte's top bit if the byte is above
 * 0x7f, below a space, DEL, a quote or a backslash.
 */
static inline bool word_is_plain(u64 word)
{
	const u64 each = 0x0101010101010101;

	return !((word | (word - each * ' ') | (word + each) | ((word ^ each * '"') - each) |
		  ((word ^ each * '\\') - each)) &
		 each * 0x80);
}

bool utf8_is_plain(struct bytes text)
{
	u64 padded = load_u64("        ");

	if (text.size < 8) {
		for (size_t i = 0; i < text.size; i++)
			padded = padded << 8 | text.data[i];
		return word_is_plain(padded);
	}
	for (size_t at = 0; at + 8 < text.size; at += 8)
		if (!word_is_plain(load_u64(text.data + at)))
			return false;
	return word_is_plain(load_u64(text.data + text.size - 8));
}

bool utf8_steers_terminal(u32 code)
{
	return code < ' ' || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

char *utf8_put_printable(char *out, struct bytes text)
{
	for (size_t i = 0; i < text.size;) {
		u32 code = text.data[i];
		size_t length = code < 0x80 ? 1 : utf8_read(text.data + i, text.size - i, &code);

		if (!length || utf8_steers_terminal(code))
			out += sprintf(out, "\\x%02x", text.data[i++]);
		else
			while (length--)
				*out++ = (char)text.data[i++];
	}
	return out;
}

char *utf8_printable(struct bytes text)
{
	char *copy = mem_array(text.size + 1, UTF8_ESCAPE_SIZE);

	utf8_put_printable(copy, text);
	return copy;
}
