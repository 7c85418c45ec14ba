/* The names in a folded stack, written so that no program's text can change how a line is read. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/record/frame.h"

/* Adds the name of a thread, an event or a variant, with '_' for each space. */
void folded_add_word(struct buffer *out, const char *text);

/* Adds the name of @frame. A frame without a symbol is named after its file, in brackets. */
void folded_add_frame(struct buffer *out, const struct frame *frame);
