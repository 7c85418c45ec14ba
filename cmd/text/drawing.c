#include "cmd/text/drawing.h"

#include "lib/trace/field.h"
#include "lib/trace/layout.h"
#include "lib/trace/readable.h"

enum {
	WORD_BYTES = 8,
	BYTES_COLUMN = 16,
	NAME_COLUMN = BYTES_COLUMN + 2 * WORD_BYTES + 1,
	WIDEST_ALIGNED_TYPE = 32,
};

struct drawing {
	struct pen *pen;
	struct readable_plan *names;
	size_t type_column, json_column;
};

struct brush {
	const char *mark;
	enum ink ink;
};

static const struct brush data_brush = { "~", INK_POINTER };
static const struct brush brushes[] = {
	[SPAN_VALUE] = { "#", INK_NAME },
	[SPAN_POINTER] = { "@", INK_POINTER },
	[SPAN_HOLE] = { "x", INK_ALARM },
};

/* Draws the word that holds byte @at, and marks the bytes in it from @start up to @end. */
static void draw_word(struct pen *pen, const struct brush *brush, u64 at, u64 start, u64 end)
{
	u64 word = at - at % WORD_BYTES;

	for (u64 i = 0; i < WORD_BYTES; i++) {
		bool marked = word + i >= start && word + i < end;

		pen_move(pen, BYTES_COLUMN + 2 * i);
		pen_puts(pen, marked ? brush->ink : INK_FAINT, marked ? brush->mark : ".");
	}
	pen_move(pen, NAME_COLUMN);
}

/* The rows after a span's first: its last word, and a sign for any in between. */
static void draw_tail(struct pen *pen, const struct span *span)
{
	u64 end = span->offset + span->size;
	u64 words = span->size ? (end - 1) / WORD_BYTES - span->offset / WORD_BYTES : 0;

	if (words > 2) {
		pen_move(pen, BYTES_COLUMN);
		pen_printf(pen, INK_FAINT, ": %llu more rows", words - 1);
		pen_end_line(pen);
		words = 1;
	}
	while (words--) {
		draw_word(pen, &brushes[span->role], end - 1 - words * WORD_BYTES, span->offset,
			  end);
		pen_end_line(pen);
	}
}

static void write_json_kind(const struct drawing *drawing, const struct trace_field *field)
{
	struct pen *pen = drawing->pen;

	pen_skip(pen, 2);
	pen_move(pen, drawing->json_column);
	pen_puts(pen, INK_PLAIN, field_kind_name(field->kind));
	if (field->kind == FIELD_NUMBER || field->kind == FIELD_NUMBERS)
		pen_printf(pen, INK_FAINT, " (%c%d)", field->has_sign ? 's' : 'u',
			   8 * field->width);
	if (readable_covers(drawing->names, field))
		pen_puts(pen, INK_NAME, ", named");
}

static void draw_span(const struct drawing *drawing, const struct span *span)
{
	const struct trace_field *field = span->field;
	struct pen *pen = drawing->pen;

	if (field && field->place == FIELD_REST) {
		pen_printf(pen, INK_PLAIN, "%8llu  rest", span->offset);
		draw_word(pen, &data_brush, span->offset, span->offset, ~0ULL);
	} else {
		pen_printf(pen, field ? INK_PLAIN : INK_FAINT, "%8llu %5llu", span->offset,
			   span->size);
		draw_word(pen, &brushes[span->role], span->offset, span->offset,
			  span->offset + span->size);
	}
	pen_puts(pen, field ? INK_PLAIN : INK_FAINT, field ? field->name : "(hole)");
	if (field) {
		pen_move(pen, drawing->type_column);
		pen_puts(pen, INK_PLAIN, field->type);
		write_json_kind(drawing, field);
	}
	pen_end_line(pen);
	draw_tail(pen, span);
}

static void draw_dynamic_data(struct pen *pen, const struct trace_field *field, u64 fixed_size)
{
	pen_printf(pen, INK_PLAIN, "%7llu+   any", fixed_size);
	draw_word(pen, &data_brush, 0, 0, WORD_BYTES);
	pen_printf(pen, INK_POINTER, "<- %s: ", field->name);
	if (field->kind == FIELD_TEXTS)
		pen_printf(pen, INK_FAINT, "a u16 offset and a u16 length for each, from %u on",
			   field->offset);
	else
		pen_printf(pen, INK_FAINT, "u16 offset at %u%s, u16 length at %u", field->offset,
			   field->place == FIELD_REL_LOC ? " (counted from the field's end)" : "",
			   field->offset + 2);
	pen_end_line(pen);
}

static void write_heading(const struct drawing *drawing)
{
	struct pen *pen = drawing->pen;

	pen_puts(pen, INK_FAINT, "  offset  size  0 1 2 3 4 5 6 7  field");
	pen_move(pen, drawing->type_column);
	pen_puts(pen, INK_FAINT, "type");
	pen_move(pen, drawing->json_column);
	pen_puts(pen, INK_FAINT, "json");
	pen_end_line(pen);
}

static void place_columns(struct drawing *drawing, const struct trace_format *format)
{
	size_t name_width = strlen("field"), type_width = strlen("type");

	for (size_t i = 0; i < format->field_count; i++) {
		size_t width = pen_measure(format->fields[i].type);

		name_width = max_u64(name_width, strlen(format->fields[i].name));
		if (width <= WIDEST_ALIGNED_TYPE)
			type_width = max_u64(type_width, width);
	}
	drawing->type_column = NAME_COLUMN + name_width + 2;
	drawing->json_column = drawing->type_column + type_width + 2;
}

void drawing_write(struct pen *pen, const char *event, const struct trace_format *format)
{
	struct drawing drawing = { pen, readable_plan_new(format, arch_host()) };
	AUTO_LAYOUT struct layout layout = { 0 };

	layout_of_format(format, &layout);
	place_columns(&drawing, format);

	pen_puts(pen, INK_TITLE, event);
	pen_printf(pen, INK_PLAIN, "  id %llu, fixed size %llu", format->id, layout.size);
	pen_end_line(pen);
	write_heading(&drawing);
	for (size_t i = 0; i < layout.count; i++)
		draw_span(&drawing, &layout.spans[i]);
	for (size_t i = 0; i < layout.count; i++)
		if (layout.spans[i].role == SPAN_POINTER)
			draw_dynamic_data(pen, layout.spans[i].field, layout.size);
	readable_plan_free(drawing.names);
}
