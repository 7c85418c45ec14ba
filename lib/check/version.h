/*
 * Ranges of versions: comparisons such as ">=6.1 <6.12", all of which must be true.
 * Only as many parts are compared as the range gives, so 6.1.55 is "<=6.1".
 */
#pragma once

#include <stdbool.h>

bool version_range_is_valid(const char *range);

/* @version may have a suffix, as in "6.1.0-rc1". */
bool version_matches(const char *version, const char *range);
