/*
 * Ranges of versions: comparisons such as ">=6.1 <6.12", all of which must hold.
 * Only as many parts are compared as the range gives, so 6.1.55 is "<=6.1".
 */
#pragma once

#include <stdbool.h>

bool version_range_is_valid(const char *range);

/* @version may go on after its numbers, as a kernel's release does. */
bool version_matches(const char *version, const char *range);
