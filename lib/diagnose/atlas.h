/* What the atlas (docs/atlas.md) has measured, for the hint of a refusal on an older kernel. */
#pragma once

#include "lib/diagnose/refusal.h"

/*
 * A sentence such as "Linux 6.12 or later takes config3", which the caller frees. Null unless the
 * attr has all the settings of a row in atlas_table.h, and a dummy event with only those settings
 * fails with the same errno.
 */
char *atlas_advice(const struct refusal *r);
