/* What the atlas (docs/atlas.md) has measured, for the hint of a refusal on an older kernel. */
#pragma once

#include "lib/diagnose/refusal.h"

/*
 * A sentence such as "Linux 6.12 or later takes config3", which the caller frees. Null unless the
 * attr has such settings, and this kernel gives the same errno for a dummy event with only those.
 */
char *atlas_advice(const struct refusal *r);
