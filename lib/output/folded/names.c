#include "lib/output/folded/names.h"

#include <ctype.h>

#include "lib/base/utf8.h"

/* Adds @text, replacing ';', blanks and control characters, which would break the line. */
static void add_clean(struct buffer *out, struct bytes text, char for_space)
{
	for (size_t at = 0; at < text.size;) {
		u32 code;
		size_t length = utf8_read(text.data + at, text.size - at, &code);

		if (!length)
			buffer_literal(out, UTF8_REPLACEMENT);
		else if (code == ';')
			buffer_literal(out, ":");
		else if (code == ' ')
			buffer_add(out, &for_space, 1);
		else if (utf8_steers_terminal(code))
			buffer_literal(out, "_");
		else
			buffer_add(out, text.data + at, length);
		at += length ?: 1;
	}
}

void folded_add_word(struct buffer *out, const char *text)
{
	add_clean(out, bytes_of(text), '_');
}

/* flamegraph.pl reads "stub 7 143" as the name "stub" with two counts, so write "stub_7". */
static void join_last_number(const char *start, char *end)
{
	char *word = end;

	while (word > start && (isdigit((u8)word[-1]) || word[-1] == '.'))
		word--;
	if (word > start && word < end && word[-1] == ' ')
		word[-1] = '_';
}

void folded_add_frame(struct buffer *out, const struct frame *frame)
{
	if (frame->name) {
		size_t start = buffer_size(out);

		buffer_reserve(out, 0);
		add_clean(out, bytes_of(frame->name), ' ');
		join_last_number(out->start + start, out->pos);
		return;
	}

	const char *slash = strrchr(frame->dso, '/');
	struct bytes file = bytes_of(slash ? slash + 1 : frame->dso);

	if (*file.data == '[')
		file = (struct bytes){ file.data + 1, file.size - min_u64(file.size, 2) };
	buffer_literal(out, "[");
	add_clean(out, file, ' ');
	buffer_literal(out, "]");
}
