/* Why the kernel refused a filter. It gives only an errno, so the text is read again here. */
#pragma once

#include "lib/event/event.h"

/* @written is the user's filter, or null; the kernel answered @sent with the errno @code. */
struct error *filter_explain(const struct event *event, const char *written, const char *sent,
			     int code);

/* A fault in a filter that the kernel has taken, such as a number compared with an array; or null.
 */
struct error *filter_find_misread(const struct event *event);
