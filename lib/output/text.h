/* The --text view of a stream: each JSON line, written again for people. */
#pragma once

#include "lib/json/jsonw.h"
#include "lib/trace/format.h"

struct text_view;

/* @event_width is the length of the longest event name, for alignment. */
struct text_view *text_view_new(bool colour, size_t event_width);
void text_view_free(struct text_view *view);

/*
 * Adds the view of @line, which was written with 64-bit integers as strings, to
 * @out. A @payload that is not empty is dumped below it, beside the fields of
 * @format if that is not null.
 */
void text_view_line(struct text_view *view, struct bytes line, struct bytes payload,
		    const struct trace_format *format, struct buffer *out);
