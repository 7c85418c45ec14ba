#include "cmd/text.h"

struct text_view {
	bool colour;
	size_t event_width;
};

struct text_view *text_view_new(bool colour, size_t event_width)
{
	return mem_dup(&(struct text_view){ colour, event_width }, sizeof(struct text_view));
}

void text_view_free(struct text_view *view)
{
	free(view);
}

void text_view_line(struct text_view *view, struct bytes line, struct bytes payload,
		    const struct trace_format *format, struct jsonw *out)
{
	(void)view, (void)payload, (void)format;
	jsonw_raw(out, line.data, line.size);
}
