#include "lib/trace/layout.h"

#include "lib/trace/field.h"

static void add_span(struct layout *layout, struct span span)
{
	*MEM_PUSH(layout->spans, layout->count) = span;
	layout->size = max_u64(layout->size, span.offset + span.size);
}

static struct span fixed_span(const struct trace_field *field)
{
	bool points = field->place == FIELD_DATA_LOC || field->place == FIELD_REL_LOC ||
		      field->kind == FIELD_TEXTS;

	return (struct span){ field->offset, field->size, points ? SPAN_POINTER : SPAN_VALUE,
			      field };
}

static int compare_spans(const void *left, const void *right)
{
	const struct span *a = left, *b = right;
	uintptr_t first = (uintptr_t)a->field, second = (uintptr_t)b->field;

	if (a->offset != b->offset)
		return a->offset < b->offset ? -1 : 1;
	return (first > second) - (first < second);
}

static void sort_spans(struct layout *layout)
{
	if (layout->count)
		qsort(layout->spans, layout->count, sizeof(*layout->spans), compare_spans);
}

static void add_holes(struct layout *layout)
{
	size_t count = layout->count;
	u64 covered = 0;

	sort_spans(layout);
	for (size_t i = 0; i <= count; i++) {
		struct span next = i < count ? layout->spans[i] : (struct span){ layout->size };

		if (next.offset > covered)
			add_span(layout,
				 (struct span){ covered, next.offset - covered, SPAN_HOLE });
		covered = max_u64(covered, next.offset + next.size);
	}
	sort_spans(layout);
}

void layout_of_format(const struct trace_format *format, struct layout *layout)
{
	*layout = (struct layout){ 0 };
	for (size_t i = 0; i < format->field_count; i++)
		add_span(layout, fixed_span(&format->fields[i]));
	add_holes(layout);
}

static void add_value(struct layout *layout, const struct trace_field *field, size_t element,
		      struct bytes value, struct bytes payload)
{
	if (value.size)
		add_span(layout, (struct span){ value.data - payload.data, value.size, SPAN_VALUE,
						field, element });
}

static void add_field(struct layout *layout, const struct trace_field *field, struct bytes payload)
{
	struct span fixed = fixed_span(field);
	struct bytes value;

	if (fixed.offset + fixed.size > payload.size)
		return;
	if (fixed.role == SPAN_POINTER)
		add_span(layout, fixed);
	if (field->kind != FIELD_TEXTS) {
		if (field_locate(field, payload, &value))
			add_value(layout, field, 0, value, payload);
		return;
	}
	for (size_t i = 0; i < field->size / FIELD_LOC_SIZE; i++)
		if (field_locate_text(field, i, payload, &value))
			add_value(layout, field, i, value, payload);
}

void layout_of_payload(const struct trace_format *format, struct bytes payload,
		       struct layout *layout)
{
	*layout = (struct layout){ .size = payload.size };
	for (size_t i = 0; format && i < format->field_count; i++)
		add_field(layout, &format->fields[i], payload);
	add_holes(layout);
}
