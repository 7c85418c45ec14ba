/* Globs with the shell's braces, such as "syscalls:sys_{enter,exit}_read{,v}". */
#pragma once

#include "lib/base/mem.h"

/* Adds each glob that the braces of @pattern stand for, in the shell's order. Braces may nest. */
void pattern_expand(const char *pattern, struct strings *globs);

/* Whether all of @text matches a glob of @pattern, which must never come from the user. */
bool pattern_matches(const char *pattern, const char *text);
