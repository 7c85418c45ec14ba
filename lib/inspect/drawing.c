#include "lib/inspect/drawing.h"

#include "lib/filter/value.h"
#include "lib/trace/field.h"
#include "lib/trace/layout.h"
#include "lib/trace/readable.h"

enum {
	WORD_BYTES = 8,
	BYTES_COLUMN = 16,
	NAME_COLUMN = BYTES_COLUMN + 2 * WORD_BYTES + 1,
	WIDEST_ALIGNED_TYPE = 32,
	NAMES_INDENT = 4,
	NAMES_WIDTH = 100,
};

struct drawing {
	struct textw *tw;
	struct readable_plan *names;
	size_t type_column, json_column;
};

struct brush {
	const char *mark;
	enum style style;
};

static const struct brush data_brush = { "~", STYLE_POINTER };
static const struct brush brushes[] = {
	[SPAN_VALUE] = { "#", STYLE_NAME },
	[SPAN_POINTER] = { "@", STYLE_POINTER },
	[SPAN_HOLE] = { "x", STYLE_ALARM },
};

/* Draws the word that holds byte @at, and marks the bytes in it from @start up to @end. */
static void draw_word(struct textw *tw, const struct brush *brush, u64 at, u64 start, u64 end)
{
	u64 word = at - at % WORD_BYTES;

	for (u64 i = 0; i < WORD_BYTES; i++) {
		bool marked = word + i >= start && word + i < end;

		textw_move(tw, BYTES_COLUMN + 2 * i);
		textw_puts(tw, marked ? brush->style : STYLE_FAINT, marked ? brush->mark : ".");
	}
	textw_move(tw, NAME_COLUMN);
}

/* Draws the rest of a span that is longer than one row. A long middle becomes "N more rows". */
static void draw_tail(struct textw *tw, const struct span *span)
{
	u64 end = span->offset + span->size;
	u64 words = span->size ? (end - 1) / WORD_BYTES - span->offset / WORD_BYTES : 0;

	if (words > 2) {
		textw_move(tw, BYTES_COLUMN);
		textw_printf(tw, STYLE_FAINT, ": %llu more rows", words - 1);
		textw_end_line(tw);
		words = 1;
	}
	while (words--) {
		draw_word(tw, &brushes[span->role], end - 1 - words * WORD_BYTES, span->offset,
			  end);
		textw_end_line(tw);
	}
}

static void write_json_kind(const struct drawing *drawing, const struct trace_field *field)
{
	struct textw *tw = drawing->tw;

	textw_skip(tw, 2);
	textw_move(tw, drawing->json_column);
	textw_puts(tw, STYLE_PLAIN, field_kind_name(field->kind));
	if (field->kind == FIELD_NUMBER || field->kind == FIELD_NUMBERS)
		textw_printf(tw, STYLE_FAINT, " (%c%d)", field->has_sign ? 's' : 'u',
			     8 * field->width);
	if (readable_covers(drawing->names, field))
		textw_puts(tw, STYLE_NAME, ", named");
}

static void draw_span(const struct drawing *drawing, const struct span *span)
{
	const struct trace_field *field = span->field;
	struct textw *tw = drawing->tw;

	if (field && field->place == FIELD_REST) {
		textw_printf(tw, STYLE_PLAIN, "%8llu  rest", span->offset);
		draw_word(tw, &data_brush, span->offset, span->offset, ~0ULL);
	} else {
		textw_printf(tw, field ? STYLE_PLAIN : STYLE_FAINT, "%8llu %5llu", span->offset,
			     span->size);
		draw_word(tw, &brushes[span->role], span->offset, span->offset,
			  span->offset + span->size);
	}
	textw_puts(tw, field ? STYLE_PLAIN : STYLE_FAINT, field ? field->name : "(hole)");
	if (field) {
		textw_move(tw, drawing->type_column);
		textw_puts(tw, STYLE_PLAIN, field->type);
		write_json_kind(drawing, field);
	}
	textw_end_line(tw);
	draw_tail(tw, span);
}

static void draw_dynamic_data(struct textw *tw, const struct trace_field *field, u64 fixed_size)
{
	textw_printf(tw, STYLE_PLAIN, "%7llu+   any", fixed_size);
	draw_word(tw, &data_brush, 0, 0, WORD_BYTES);
	textw_printf(tw, STYLE_POINTER, "<- %s: ", field->name);
	if (field->kind == FIELD_TEXTS)
		textw_printf(tw, STYLE_FAINT, "a u16 offset and a u16 length for each, from %u on",
			     field->offset);
	else
		textw_printf(tw, STYLE_FAINT, "u16 offset at %u%s, u16 length at %u", field->offset,
			     field->place == FIELD_REL_LOC ? " (counted from the field's end)" : "",
			     field->offset + 2);
	textw_end_line(tw);
}

/* Lists the named values of @field, which --names prints and a filter accepts. */
static void write_names(const struct drawing *drawing, const struct trace_field *field)
{
	AUTO_CONSTANTS struct constants names = { 0 };
	struct textw *tw = drawing->tw;

	readable_constants(drawing->names, field, &names);
	if (!names.count)
		return;
	textw_printf(tw, STYLE_PLAIN, "  %s:", field->name);
	for (const struct constant *c = names.items; c < names.items + names.count; c++) {
		const char *form = names.are_bits ? "=0x%llx" : field->has_sign ? "=%lld" : "=%llu";
		AUTO_FREE char *value = mem_printf(form, c->value);

		if (tw->column + 1 + textw_measure(c->name) + strlen(value) > NAMES_WIDTH) {
			textw_end_line(tw);
			textw_move(tw, NAMES_INDENT - 1);
		}
		textw_skip(tw, 1);
		textw_puts(tw, STYLE_NAME, c->name);
		textw_puts(tw, STYLE_FAINT, value);
	}
	textw_end_line(tw);
}

static void write_heading(const struct drawing *drawing)
{
	struct textw *tw = drawing->tw;

	textw_puts(tw, STYLE_FAINT, "  offset  size  0 1 2 3 4 5 6 7  field");
	textw_move(tw, drawing->type_column);
	textw_puts(tw, STYLE_FAINT, "type");
	textw_move(tw, drawing->json_column);
	textw_puts(tw, STYLE_FAINT, "json");
	textw_end_line(tw);
}

static void place_columns(struct drawing *drawing, const struct trace_format *format)
{
	size_t name_width = strlen("field"), type_width = strlen("type");

	for (size_t i = 0; i < format->field_count; i++) {
		size_t width = textw_measure(format->fields[i].type);

		name_width = max_u64(name_width, strlen(format->fields[i].name));
		if (width <= WIDEST_ALIGNED_TYPE)
			type_width = max_u64(type_width, width);
	}
	drawing->type_column = NAME_COLUMN + name_width + 2;
	drawing->json_column = drawing->type_column + type_width + 2;
}

void drawing_write(struct textw *tw, const char *event, const struct trace_format *format)
{
	struct drawing drawing = { tw, readable_plan_new(format, arch_host()) };
	AUTO_LAYOUT struct layout layout = { 0 };

	layout_of_format(format, &layout);
	place_columns(&drawing, format);

	textw_puts(tw, STYLE_TITLE, event);
	textw_skip(tw, 2);
	if (format->id || !filter_format_is_probe(format))
		textw_printf(tw, STYLE_PLAIN, "id %llu, ", format->id);
	textw_printf(tw, STYLE_PLAIN, "fixed size %llu", layout.size);
	textw_end_line(tw);
	write_heading(&drawing);
	for (size_t i = 0; i < layout.count; i++)
		draw_span(&drawing, &layout.spans[i]);
	for (size_t i = 0; i < layout.count; i++)
		if (layout.spans[i].role == SPAN_POINTER)
			draw_dynamic_data(tw, layout.spans[i].field, layout.size);
	for (size_t i = 0; i < format->field_count; i++)
		write_names(&drawing, &format->fields[i]);
	readable_plan_free(drawing.names);
}
