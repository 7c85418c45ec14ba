#include "cmd/text/dump.h"

#include "cmd/text/value.h"
#include "lib/trace/field.h"
#include "lib/trace/layout.h"

enum {
	ROW_BYTES = 8,
	BYTES_COLUMN = 10,
	NAME_COLUMN = BYTES_COLUMN + 3 * ROW_BYTES + 1,
};

struct dump {
	struct pen *pen;
	struct bytes payload;
	const json_t *raw, *names;
	size_t value_column;
};

static void write_targets(const struct dump *dump, const struct trace_field *field)
{
	size_t count = field->kind == FIELD_TEXTS ? field->size / FIELD_LOC_SIZE : 1;
	u64 base = field->place == FIELD_REL_LOC ? field->offset + field->size : 0;

	for (size_t i = 0; i < count; i++) {
		u32 word = load_u32(dump->payload.data + field->offset + i * FIELD_LOC_SIZE);

		pen_puts(dump->pen, INK_POINTER, i ? ", " : "-> ");
		if (word >> 16)
			pen_printf(dump->pen, INK_POINTER, "%u byte%s at %llu", word >> 16,
				   word >> 16 == 1 ? "" : "s", base + (word & 0xffff));
		else
			pen_puts(dump->pen, INK_POINTER, "nothing");
	}
}

static void write_meaning(const struct dump *dump, const struct span *span)
{
	const struct trace_field *field = span->field;
	const json_t *value = json_object_get(dump->raw, field->name);
	const json_t *name = json_object_get(dump->names, field->name);

	pen_puts(dump->pen, INK_PLAIN, field->name);
	pen_move(dump->pen, dump->value_column);
	if (span->role == SPAN_POINTER) {
		write_targets(dump, field);
		return;
	}
	if (field->kind == FIELD_TEXTS)
		value = json_array_get(value, span->element);

	/* Bytes are their own value, and are there already. */
	if (value && field->kind != FIELD_BYTES) {
		value_write(dump->pen, value);
		pen_skip(dump->pen, 2);
	}
	if (name)
		value_write_string(dump->pen, INK_NAME, name);
}

static void write_characters(struct pen *pen, struct bytes row)
{
	for (size_t i = 0; i < row.size; i++)
		pen_printf(pen, INK_FAINT, "%c",
			   row.data[i] > ' ' && row.data[i] <= '~' ? row.data[i] : '.');
}

static void write_span(const struct dump *dump, const struct span *span)
{
	static const enum ink inks[] = {
		[SPAN_VALUE] = INK_PLAIN, [SPAN_POINTER] = INK_POINTER, [SPAN_HOLE] = INK_FAINT
	};
	struct pen *pen = dump->pen;
	bool is_undecoded = !span->field && span->size >= ROW_BYTES;

	for (u64 done = 0; done < span->size; done += ROW_BYTES) {
		struct bytes row = { dump->payload.data + span->offset + done,
				     min_u64(span->size - done, ROW_BYTES) };

		pen_printf(pen, INK_FAINT, "%*llu", BYTES_COLUMN - 2, span->offset + done);
		for (size_t i = 0; i < row.size; i++) {
			pen_move(pen, BYTES_COLUMN + 3 * i);
			pen_printf(pen, inks[span->role], "%02x", row.data[i]);
		}
		pen_move(pen, NAME_COLUMN);
		if (is_undecoded)
			write_characters(pen, row);
		else if (!span->field)
			pen_puts(pen, INK_FAINT, "(unused)");
		else if (!done)
			write_meaning(dump, span);
		pen_end_line(pen);
	}
}

void dump_payload(struct pen *pen, struct bytes payload, const struct trace_format *format,
		  const json_t *sample)
{
	struct dump dump = { pen, payload, json_object_get(sample, "raw"),
			     json_object_get(sample, "names") };
	AUTO_LAYOUT struct layout layout = { 0 };

	for (size_t i = 0; format && i < format->field_count; i++)
		dump.value_column = max_u64(dump.value_column,
					    NAME_COLUMN + strlen(format->fields[i].name) + 2);
	layout_of_payload(format, payload, &layout);
	for (size_t i = 0; i < layout.count; i++)
		write_span(&dump, &layout.spans[i]);
	pen_end_line(pen);
}
