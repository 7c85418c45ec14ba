/* The report of `doctor`, for people. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/inspect/doctor.h"

/* @report comes from doctor_examine(). */
void doctor_write_text(struct buffer *w, const json_t *report, bool colour);
