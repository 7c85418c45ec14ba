/*
 * A script's step as text, written as the call that it is:
 *
 *     # STEP 4 period(page-faults, value=0) = -1 errno=EINVAL message="..." hint="..."
 */
#pragma once

#include "lib/output/sink.h"
#include "lib/output/text/textw.h"

void text_write_step(struct textw *tw, const struct note *note);
