#include "lib/filter/glob.h"

#include <ctype.h>

#include "lib/base/buffer.h"

/* The length of the *, ?, [...], \x or plain byte at @at. A [ that never closes is a plain byte. */
static size_t element_length(const char *at)
{
	if (*at != '[')
		return *at == '\\' && at[1] ? 2 : 1;

	const char *first = at + 1 + (at[1] == '!' || at[1] == '^');
	const char *end = *first ? strchr(first + 1, ']') : NULL;

	return end ? end + 1 - at : 1;
}

const char *filter_glob_unsupported(const char *glob)
{
	for (size_t length; *glob; glob += length) {
		length = element_length(glob);
		if (*glob == '\\' && length == 1)
			return "a \\ at its end";
		if (*glob == '[' && memchr(glob, '\\', length))
			return "a \\ inside [...]";
		if (*glob == '[' && memmem(glob + 1, length - 1, "[:", 2))
			return "a class such as [:digit:]";
	}
	return NULL;
}

size_t filter_glob_shortest_match(const char *glob)
{
	size_t size = 0;

	for (; *glob; glob += element_length(glob))
		size += *glob != '*';
	return size;
}

void filter_glob_cut(char *glob, size_t size)
{
	for (; size && *glob && *glob != '*'; size--)
		glob += element_length(glob);
	if (!size)
		*glob = '\0';
}

/*
 * The kernel has shortcuts for simple globs, and some of them are wrong. It takes a glob that
 * starts with a digit as plain text, and a leading ! as "not". For "*text" and "*text*" it looks at
 * a whole char array, past the NUL. A second * or a \ sends the glob to its real matcher.
 */
char *filter_glob_for_kernel(const char *glob)
{
	AUTO_BUFFER struct buffer out = { 0 };

	if (*glob == '!' || (isdigit((u8)*glob) && strpbrk(glob, "*?[\\")))
		buffer_puts(&out, "\\");
	else if (*glob == '*' && glob[1] && glob[1] != '*')
		buffer_puts(&out, "*");
	for (size_t length; *glob; glob += length) {
		length = element_length(glob);
		if (length > 2 && glob[1] == '^')
			buffer_printf(&out, "[!%.*s", (int)length - 2, glob + 2);
		else
			buffer_add(&out, glob, length);
	}
	return buffer_take_string(&out);
}
