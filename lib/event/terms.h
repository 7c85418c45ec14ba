/* The terms that any event takes between slashes, as in "page-faults/period=10,name=x/". */
#pragma once

#include "lib/event/event.h"

/* Adds each term of @text, trimmed. A comma between single quotes belongs to its term. */
void terms_split(const char *text, struct strings *terms);

/* Whether @term, with or without its "=VALUE", is one that terms_apply() knows. */
bool terms_is_common(const char *term);

/* Applies @terms to @event, overriding its defaults. */
struct error *terms_apply(struct event *event, const struct strings *terms);

/* Samples every @rate events, or @rate times a second. */
void terms_set_rate(struct event *event, u64 rate, bool is_frequency);

/* Takes off the single quotes that perf allows round a name, in place. */
char *terms_unquote(char *text);
