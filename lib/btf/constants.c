#include "lib/btf/constants.h"

#include <ctype.h>

#include "lib/base/buffer.h"
#include "lib/btf/kernel_types.h"
#include "lib/trace/c_type.h"

/* The length of the string or character literal that @text starts with. */
static size_t literal_length(const char *text)
{
	size_t length = 1;

	while (text[length] && text[length] != *text)
		length += text[length] == '\\' && text[length + 1] ? 2 : 1;
	return length + !!text[length];
}

/*
 * Only a word with a capital letter is looked up in BTF, which rules out types and nearly all
 * fields and helpers.
 */
static bool may_be_constant(const struct trace_format *format, const char *word, char before,
			    const char *after)
{
	return !isdigit((u8)*word) && strpbrk(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") &&
	       before != '.' && *after != '(' && strcmp(word, "REC") &&
	       !trace_format_field(format, word);
}

void constants_resolve(struct trace_format *format)
{
	struct buffer out = { 0 };
	size_t length;
	s64 value;

	for (const char *at = format->print_fmt; *at; at += length) {
		AUTO_FREE char *word = mem_strndup(at, c_word_length(at));

		length = strlen(word);
		if (!length)
			length = *at == '"' || *at == '\'' ? literal_length(at) : 1;
		if (at > format->print_fmt && may_be_constant(format, word, at[-1], at + length) &&
		    kernel_types_constant(format->system, word, &value))
			buffer_printf(&out, value < 0 ? "(%lld)" : "%lld", value);
		else
			buffer_add(&out, at, length);
	}
	free(format->print_fmt);
	format->print_fmt = buffer_take_string(&out);
}
