/* Globs with the shell's braces, such as "syscalls:sys_{enter,exit}_read{,v}". */
#pragma once

#include "lib/base/mem.h"

/* Adds each glob that the braces of @pattern stand for, in the shell's order. Braces may nest. */
void pattern_expand(const char *pattern, struct strings *globs);

/* Whether all of @text matches one of those globs. @pattern is our own, never the user's. */
bool pattern_matches(const char *pattern, const char *text);
