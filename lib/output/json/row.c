#include "lib/output/json/row.h"

#include <assert.h>

#include "lib/output/json/stencil.h"
#include "lib/trace/payload.h"

/* A fixed array of up to this many integers, such as a system call's args, is in the stencil. */
#define SHORT_ARRAY 16

/*
 * A row takes a KiB or more, and a run may have thousands of events, so there are at most ROWS_MAX.
 * When MISSES_MAX samples have gone without a row, all are freed, so that busy events get one.
 */
#define ROWS_MAX 512
#define MISSES_MAX 65536

/* A stencil, and then a call unless the part is the last. Either may print nothing. */
struct part_of_row {
	struct stencil stencil;
	row_printer *print;
	void *context;
	const void *what;
};

struct row {
	/* A sample must agree with these four to be printed by this row. */
	u64 shown;
	const char *event;
	u16 misc;
	bool payload_fits;

	struct rows *rows;
	const struct trace_format *format; /* null unless the payload fits */
	struct part_of_row *parts;
	size_t count;
	struct row *next; /* for the same source */

	/* What a sample must have for rows_repeat(). ->header is 0 if the row cannot repeat. */
	u64 header;
	u32 payload_size, payload_size_at; /* with no payload, they compare the header's type */
};

static struct stencil *last_stencil(const struct row *row)
{
	return &row->parts[row->count - 1].stencil;
}

void row_add_text(struct row *row, struct bytes text)
{
	if (text.size)
		buffer_add(&last_stencil(row)->text, text.data, text.size);
}

void row_add_call(struct row *row, row_printer *print, void *context, const void *what)
{
	struct part_of_row *part = &row->parts[row->count - 1];

	*part = (struct part_of_row){ part->stencil, print, context, what };
	(void)MEM_PUSH(row->parts, row->count);
}

static bool add_integer(struct row *row, struct bytes key, const struct integer_place *place)
{
	if (!stencil_can_load(place))
		return false;
	row_add_text(row, key);
	stencil_add_integer(last_stencil(row), place);
	return true;
}

bool row_add_sample_number(struct row *row, struct bytes key, const struct sample_field *field)
{
	struct integer_place place = { field->kind, false, field->offset, sample_field_width(field),
				       sizeof(struct sample) };

	return !field->describe && add_integer(row, key, &place);
}

/* The place of the first number of @field, whose place is FIELD_FIXED. */
static struct integer_place place_in_payload(const struct row *row, const struct trace_field *field)
{
	const struct trace_field *last = &row->format->fields[row->format->field_count - 1];

	return (struct integer_place){
		payload_number_kind(field), true, field->offset, field->width,
		max_u64((u64)field->offset + field->size, (u64)last->offset + last->size)
	};
}

bool row_add_payload_number(struct row *row, struct bytes key, const struct trace_field *field)
{
	if (!row->format || !field_is_scalar(field) || field->place != FIELD_FIXED ||
	    (field->kind == FIELD_ADDRESS && field->width != 8))
		return false;

	struct integer_place place = place_in_payload(row, field);

	return add_integer(row, key, &place);
}

static bool add_short_array(struct row *row, const struct trace_field *field)
{
	struct integer_place place = place_in_payload(row, field);
	struct stencil *stencil = last_stencil(row);

	if (field->kind != FIELD_NUMBERS || field->place != FIELD_FIXED ||
	    field->size / field->width > SHORT_ARRAY || !stencil_can_load(&place))
		return false;
	jsonw_open(&stencil->text, '[');
	for (size_t i = 0; i < field->size / field->width; i++, place.offset += field->width)
		stencil_add_integer(stencil, &place);
	jsonw_close(&stencil->text, ']');
	return true;
}

static void print_payload_field(void *context, const void *field, const struct record *rec,
				struct buffer *w)
{
	struct rows *rows = context;

	rows->values.count = 0;
	payload_describe_field(field, rec->sample.raw, &rows->values);
	assert(rows->values.count); /* the decoder found that every field fits */
	rows->values.items->key = NULL;
	json_write_member(w, rows->values.items, rows->style);
}

static void print_brace(void *context, const void *what, const struct record *rec, struct buffer *w)
{
	(void)context, (void)what, (void)rec;
	jsonw_close(w, '}');
}

static void close_object(struct row *row)
{
	struct buffer *text = &last_stencil(row)->text;

	if (buffer_size(text))
		jsonw_close(text, '}');
	else
		row_add_call(row, print_brace, NULL, NULL);
}

bool row_add_payload(struct row *row, struct bytes key)
{
	if (!row->format)
		return false;
	row_add_text(row, key);
	row_add_text(row, bytes_of("{"));
	for (size_t i = 0; i < row->format->field_count; i++) {
		const struct trace_field *field = &row->format->fields[i];

		jsonw_name(&last_stencil(row)->text, field->name);
		if (!row_add_payload_number(row, bytes_of(""), field) &&
		    !add_short_array(row, field))
			row_add_call(row, print_payload_field, row->rows, field);
	}
	close_object(row);
	return true;
}

static void free_list(struct row *row)
{
	for (struct row *next; row; row = next) {
		next = row->next;
		for (size_t i = 0; i < row->count; i++)
			stencil_free(&row->parts[i].stencil);
		free(row->parts);
		free(row);
	}
}

/*
 * A row can repeat if it is a single stencil that ends in a comma, and whose integers are all in
 * the flat sample @rec. Each sample of a source with ->points must go through probe_hits_take().
 */
static void allow_repeats(struct row *row, const struct record *rec)
{
	struct stencil *stencil = last_stencil(row);

	if (row->count > 1 || !buffer_size(&stencil->text) || stencil->text.pos[-1] != ',' ||
	    rec->source->points || !sample_is_flat(rec) || !stencil_find_on_wire(stencil, rec))
		return;
	row->header = load_u64(rec->wire);
	if (rec->sample.fields & PERF_SAMPLE_RAW)
		row->payload_size_at = rec->sample.raw.data - rec->wire - sizeof(u32);
	row->payload_size = load_u32(rec->wire + row->payload_size_at);
}

static void free_all(struct rows *rows)
{
	for (size_t i = 0; i < rows->source_count; i++)
		free_list(TAKE(rows->by_source[i]));
	rows->count = rows->misses = 0;
}

/* Returns null if there is no room for another row. */
static NOINLINE struct row *compile(struct rows *rows, const struct record *rec)
{
	if (rows->count == ROWS_MAX && ++rows->misses < MISSES_MAX)
		return NULL;
	if (rows->count == ROWS_MAX)
		free_all(rows);
	rows->count++;
	assert(rec->type == PERF_RECORD_SAMPLE);
	assert(rec->source->format || !rec->payload_fits);
	while (rows->source_count <= rec->source->index)
		(void)MEM_PUSH(rows->by_source, rows->source_count);

	struct row **first = &rows->by_source[rec->source->index];
	struct row *row = mem_alloc(sizeof(*row));

	*row = (struct row){ rec->shown,    rec->event,
			     rec->misc,	    rec->payload_fits,
			     rows,	    rec->payload_fits ? rec->source->format : NULL,
			     .next = *first };
	(void)MEM_PUSH(row->parts, row->count);
	rows->compile(rows->context, row, rec);
	allow_repeats(row, rec);
	return *first = row;
}

static inline struct row *first_row(const struct rows *rows, const struct source *source)
{
	return source->index < rows->source_count ? rows->by_source[source->index] : NULL;
}

static inline struct row *row_for(struct rows *rows, const struct record *rec)
{
	for (struct row *row = first_row(rows, rec->source); row; row = row->next)
		if (row->shown == rec->shown && row->event == rec->event &&
		    row->misc == rec->misc && row->payload_fits == rec->payload_fits)
			return row;
	return compile(rows, rec);
}

bool rows_write(struct rows *rows, const struct record *rec, struct buffer *w)
{
	struct row *row = row_for(rows, rec);

	if (unlikely(!row))
		return false;
	for (struct part_of_row *part = row->parts;; part++) {
		if (part->stencil.text.start)
			stencil_write(&part->stencil, &rec->sample, rows->style, w);
		if (!part->print)
			return true;
		part->print(part->context, part->what, rec, w);
	}
}

static inline struct row *row_to_repeat(const struct rows *rows, const struct source *source,
					const u8 *data)
{
	struct row *row = source ? first_row(rows, source) : NULL;

	while (row && row->header != load_u64(data))
		row = row->next;
	return row && load_u32(data + row->payload_size_at) == row->payload_size ? row : NULL;
}

size_t rows_repeat(struct rows *rows, const struct order_span *span, struct output *output)
{
	const struct order_item *item = span->next;
	const size_t ending_size = buffer_size(&rows->ending);
	struct buffer *w = &output->w;

	/* put_between() reads whole blocks. */
	buffer_reserve(&rows->ending, STENCIL_BLOCK);
	for (; item != span->end && item->time < span->until && !output->ended; item++) {
		const u8 *data = span->batch->data + item->offset;
		struct row *row = row_to_repeat(rows, item->source, data);

		if (!row || !stencil_repeat(&row->parts->stencil, data, rows->style, w))
			break;
		w->pos = put_between(buffer_reserve(w, ending_size + STENCIL_BLOCK) - 1,
				     rows->ending.start, rows->ending.pos);
		output_line_done(output);
	}
	return item - span->next;
}

void rows_free(struct rows *rows)
{
	free_all(rows);
	free(rows->by_source);
	buffer_free(&rows->ending);
	values_free(&rows->values);
}
