/* Strict UTF-8: no overlong forms, no surrogates, nothing above U+10FFFF. */
#pragma once

#include "lib/base/types.h"

#define UTF8_REPLACEMENT "\xef\xbf\xbd"

/* The length of the character at @text, or 0 if there is none. @size is at least 1. */
size_t utf8_read(const u8 *text, size_t size, u32 *code);

/* Writes up to four bytes and returns how many. */
size_t utf8_write(u32 code, char *out);

bool utf8_is_valid(struct bytes text);

/*
 * Whether @text is all printable ASCII with no " or \, as most is. No format escapes such a
 * text.
 */
bool utf8_is_plain(struct bytes text);

/* Controls, and the characters that break a line or turn its direction. */
bool utf8_steers_terminal(u32 code);

/* The same as utf8_printable(), into room for this much per byte and a NUL. Returns the end. */
#define UTF8_ESCAPE_SIZE 4
char *utf8_put_printable(char *out, struct bytes text);

/* A copy that is safe on a terminal: controls and stray bytes become \xNN. The caller frees it. */
char *utf8_printable(struct bytes text);
