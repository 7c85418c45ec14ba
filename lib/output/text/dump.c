#include "lib/output/text/dump.h"

#include "lib/output/text/value.h"
#include "lib/trace/layout.h"
#include "lib/trace/payload.h"

enum {
	ROW_BYTES = 8,
	BYTES_COLUMN = 10,
	NAME_COLUMN = BYTES_COLUMN + 3 * ROW_BYTES + 1,
};

struct dump {
	struct textw *tw;
	struct bytes payload;
	const struct trace_format *format;
	bool with_values;
	const struct bytes *names;
	size_t value_column;
};

static void write_targets(const struct dump *dump, const struct trace_field *field)
{
	size_t count = field->kind == FIELD_TEXTS ? field->size / FIELD_LOC_SIZE : 1;
	u64 base = field->place == FIELD_REL_LOC ? field->offset + field->size : 0;

	for (size_t i = 0; i < count; i++) {
		u32 word = load_u32(dump->payload.data + field->offset + i * FIELD_LOC_SIZE);

		textw_puts(dump->tw, STYLE_POINTER, i ? ", " : "-> ");
		if (word >> 16)
			textw_printf(dump->tw, STYLE_POINTER, "%u byte%s at %llu", word >> 16,
				     word >> 16 == 1 ? "" : "s", base + (word & 0xffff));
		else
			textw_puts(dump->tw, STYLE_POINTER, "nothing");
	}
}

static void write_meaning(const struct dump *dump, const struct span *span)
{
	const struct trace_field *field = span->field;
	size_t index = field - dump->format->fields;
	AUTO_VALUES struct values values = { 0 };

	textw_puts(dump->tw, STYLE_PLAIN, field->name);
	textw_move(dump->tw, dump->value_column);
	if (span->role == SPAN_POINTER) {
		write_targets(dump, field);
		return;
	}

	/* A FIELD_BYTES has no value other than the hex that the row already shows. */
	if (dump->with_values && field->kind != FIELD_BYTES)
		payload_describe_field(field, dump->payload, &values);

	size_t shown = field->kind == FIELD_TEXTS ? 1 + span->element : 0;

	if (shown < values.count) {
		text_write_value(dump->tw, &values.items[shown], 0);
		textw_skip(dump->tw, 2);
	}
	if (dump->names && dump->names[index].size)
		text_write_string(dump->tw, STYLE_NAME, dump->names[index]);
}

static void write_characters(struct textw *tw, struct bytes row)
{
	for (size_t i = 0; i < row.size; i++)
		textw_printf(tw, STYLE_FAINT, "%c",
			     row.data[i] > ' ' && row.data[i] <= '~' ? row.data[i] : '.');
}

static void write_span(const struct dump *dump, const struct span *span)
{
	static const enum style styles[] = { [SPAN_VALUE] = STYLE_PLAIN,
					     [SPAN_POINTER] = STYLE_POINTER,
					     [SPAN_HOLE] = STYLE_FAINT };
	struct textw *tw = dump->tw;
	bool is_undecoded = !span->field && span->size >= ROW_BYTES;

	for (u64 done = 0; done < span->size; done += ROW_BYTES) {
		struct bytes row = { dump->payload.data + span->offset + done,
				     min_u64(span->size - done, ROW_BYTES) };

		textw_printf(tw, STYLE_FAINT, "%*llu", BYTES_COLUMN - 2, span->offset + done);
		for (size_t i = 0; i < row.size; i++) {
			textw_move(tw, BYTES_COLUMN + 3 * i);
			textw_printf(tw, styles[span->role], "%02x", row.data[i]);
		}
		textw_move(tw, NAME_COLUMN);
		if (is_undecoded)
			write_characters(tw, row);
		else if (!span->field)
			textw_puts(tw, STYLE_FAINT, "(unused)");
		else if (!done && dump->format)
			write_meaning(dump, span);
		textw_end_line(tw);
	}
}

void dump_payload(struct textw *tw, struct bytes payload, const struct trace_format *format,
		  bool with_values, const struct bytes *names)
{
	struct dump dump = { tw, payload, format, with_values, names };
	AUTO_LAYOUT struct layout layout = { 0 };

	for (size_t i = 0; format && i < format->field_count; i++)
		dump.value_column = max_u64(dump.value_column,
					    NAME_COLUMN + strlen(format->fields[i].name) + 2);
	layout_of_payload(format, payload, &layout);
	for (size_t i = 0; i < layout.count; i++)
		write_span(&dump, &layout.spans[i]);
	textw_end_line(tw);
}
