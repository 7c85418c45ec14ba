/* Strict UTF-8: no overlong forms, no surrogates, nothing above U+10FFFF. */
#pragma once

#include "lib/base/types.h"

#define UTF8_REPLACEMENT "\xef\xbf\xbd"

/* The length of the character at @text, or 0 if there is none. @size is at least 1. */
size_t utf8_read(const u8 *text, size_t size, u32 *code);

bool utf8_is_valid(struct bytes text);

/*
 * Whether @text is all printable ASCII with no " or \. Most text is, and no output format has to
 * escape it.
 */
bool utf8_is_plain(struct bytes text);

/* Whether @code is a control character, a line separator or a change of writing direction. */
bool utf8_steers_terminal(u32 code);

/* Like utf8_printable(). @out needs UTF8_ESCAPE_SIZE bytes for each of @text, plus a NUL. */
#define UTF8_ESCAPE_SIZE 4
char *utf8_put_printable(char *out, struct bytes text);

/* A copy that is safe on a terminal: controls and stray bytes become \xNN. The caller frees it. */
char *utf8_printable(struct bytes text);
