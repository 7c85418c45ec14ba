/* What the format and print_fmt targets share. */
#pragma once

#include "lib/base/cursor.h"
#include "lib/inspect/drawing.h"
#include "lib/output/dump.h"
#include "lib/trace/payload.h"
#include "lib/trace/readable.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static inline char *take_text(struct cursor *input)
{
	struct bytes text = cursor_string(input);

	return mem_strndup(text.size ? (const char *)text.data : "", text.size);
}

/* Empties @w, and returns the number of keys in the object that it held. */
static inline size_t check_object(struct buffer *w)
{
	AUTO_JSON json_t *json = json_loadb(w->start, buffer_size(w) - 1,
					    JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, NULL);

	if (!json_is_object(json))
		abort();
	w->pos = w->start;
	return json_object_size(json);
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
	dump_payload(&tw, payload, format, NULL);
	for (const char *c = out.start; c < out.pos; c++)
		if (((u8)*c < ' ' && *c != '\n') || *c == 0x7f)
			abort();
}

static inline void check_format(const char *system, const char *text, struct bytes payload)
{
	AUTO_TRACE_FORMAT struct trace_format *format = NULL;
	AUTO_ERROR struct error *err = trace_format_parse(system, text, arch_host(), &format);
	AUTO_BUFFER struct buffer w = { .int64_string = payload.size & 1 };

	if (err)
		return;

	struct payload_plan *plan = payload_plan_new(format);
	struct readable_plan *names = readable_plan_new(format, arch_host());
	const char *problem = payload_emit(plan, payload, &w);

	if (check_object(&w) < format->field_count && !problem)
		abort();
	readable_emit(names, payload, &(struct kernel_lookup){ find_any_symbol }, &w);
	check_object(&w);
	/* They are slow, so only some inputs get them. */
	if (payload.size % 4 == 0)
		check_views(format, payload);
	readable_plan_free(names);
	payload_plan_free(plan);
}
