/* What the format and print_fmt targets share. */
#pragma once

#include "lib/base/cursor.h"
#include "lib/inspect/drawing.h"
#include "lib/output/text/dump.h"
#include "tests/unit/sink_case.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static inline char *take_text(struct cursor *input)
{
	struct bytes text = cursor_string(input);

	return mem_strndup(text.size ? (const char *)text.data : "", text.size);
}

static inline const char *find_any_symbol(void *context, u64 address, u64 *offset)
{
	(void)context;
	*offset = address;
	return address & 1 ? "odd\"\xff" : NULL;
}

/* Without colour, a newline is the only control byte in the views for people. */
static inline void check_views(const struct trace_format *format, struct bytes payload)
{
	AUTO_BUFFER struct buffer out = { 0 };
	struct textw tw = { &out };

	drawing_write(&tw, format->name, format);
	dump_payload(&tw, payload, format, true, NULL);
	for (const char *c = out.start; c < out.pos; c++)
		if (((u8)*c < ' ' && *c != '\n') || *c == 0x7f)
			abort();
}

static inline void check_format(const char *system, const char *text, struct bytes payload)
{
	AUTO_TRACE_FORMAT struct trace_format *format = NULL;
	AUTO_ERROR struct error *err = trace_format_parse(system, text, arch_host(), &format);

	if (err)
		return;

	AUTO_SINK_CASE struct sink_case c = { .options.names = true,
					      .options.int64 = payload.size & 1 };

	sink_case_tracepoint(&c, format);
	sink_case_begin(&c, &(struct kernel_lookup){ find_any_symbol });

	AUTO_JSON json_t *raw = sink_case_member(sink_case_payload(&c, payload), "raw");

	CHECK(c.rec.error || json_object_size(raw) >= format->field_count);

	/* They are slow, so only some inputs get them. */
	if (payload.size % 4 == 0)
		check_views(format, payload);
}
