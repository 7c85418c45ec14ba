/* The answer of "perf2json explain": what a session opened, or why it could not. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/live/session.h"

/* The requested events as explain and START show them; with @own, those that perf2json added. */
json_t *explain_events(const struct session *s, bool own);

/* Adds one line to @w, and puts the session's warnings on stderr too. @err may be null. */
void explain_print(struct buffer *w, const struct session *s, const struct error *err);
