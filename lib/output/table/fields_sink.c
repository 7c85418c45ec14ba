/*
 * --fields: a row for each sample and count. Loss and undecodable records go unchanged to the
 * format's own sink, if the format can show them.
 */
#include "lib/output/json/sample.h"
#include "lib/output/table/table.h"
#include "lib/select/binding.h"
#include "lib/select/selection.h"

struct fields_sink {
	struct stage sink;
	struct selection selection;
	struct table table;
	const struct value **cells;
	struct rows rows;	 /* for samples in JSON and CSV */
	struct json_style style; /* of ->rows */
	struct rows *stacks;	 /* only for json_sample_add_stack() */
};

static void print_cell(void *context, const void *column, const struct record *rec,
		       struct buffer *w)
{
	struct fields_sink *fields = context;
	size_t index = (const struct table_column *)column - fields->table.columns;

	table_write_cell(&fields->table, index,
			 selector_get(fields->selection.selectors[index], rec), w);
}

/* Makes @row print a cell without asking its selector. Returns false if it cannot. */
static bool compile_direct_cell(struct fields_sink *fields, size_t column, struct row *row,
				const struct record *rec)
{
	struct table *table = &fields->table;
	struct selector *selector = fields->selection.selectors[column];
	struct binding binding = selector_bind(selector, rec->source);
	struct bytes key = buffer_view(&table->columns[column].prefix);
	const struct value *cell = selector_get(selector, rec);
	AUTO_BUFFER struct buffer text = { 0 };

	if (selector_holder(selector, rec) != rec)
		return false;
	switch (binding.place) {
	case PLACE_EVENT:
	case PLACE_TYPE:
		table_write_cell(table, column, cell, &text);
		row_add_text(row, buffer_view(&text));
		return true;
	case PLACE_SAMPLE:
		if (table->format != FORMAT_JSON || binding.used != selector->keys.count ||
		    (cell->kind != VALUE_OBJECT && cell->kind != VALUE_ARRAY))
			return false;
		return binding.sample->bit == PERF_SAMPLE_RAW
			       ? row_add_payload(row, key)
			       : json_sample_add_stack(fields->stacks, row, key, binding.sample);
	case PLACE_NUMBER:
		return table_writes_as_json(table, cell) &&
		       row_add_sample_number(row, key, binding.sample);
	case PLACE_PAYLOAD:
		return table_writes_as_json(table, cell) &&
		       row_add_payload_number(row, key, binding.payload);
	default:
		return false;
	}
}

static void compile_cells(void *context, struct row *row, const struct record *rec)
{
	struct fields_sink *fields = context;

	fields->style = table_style(&fields->table);
	for (size_t i = 0; i < fields->table.count; i++)
		if (!compile_direct_cell(fields, i, row, rec))
			row_add_call(row, print_cell, fields, &fields->table.columns[i]);
}

static struct error *fields_check(struct stage *sink, const struct run_info *run)
{
	struct fields_sink *fields = (struct fields_sink *)sink;
	struct error *err = selection_check(&fields->selection, run, sink->warnings);

	return error_context(err, "--fields") ?: table_check(&fields->table);
}

static void fields_begin(struct stage *sink, const struct run_info *run)
{
	struct fields_sink *fields = (struct fields_sink *)sink;

	selection_begin(&fields->selection, run);
	table_begin(&fields->table);
	buffer_literal(&fields->rows.ending, ",");
	table_end_row(&fields->table, &fields->rows.ending);
}

static NOINLINE void take_other(struct fields_sink *fields, struct record *rec)
{
	struct stage *sink = &fields->sink;
	bool is_row = rec->type == PERF_RECORD_SAMPLE || rec->type == PERF_RECORD_READ ||
		      fields->selection.reads_bodies;
	bool is_trouble = rec->error || rec->type == PERF_RECORD_LOST ||
			  rec->type == PERF_RECORD_LOST_SAMPLES;

	if (is_trouble && format_has(sink->options->format, FORMAT_HAS_NOTES)) {
		stage_pass(sink, rec);
	} else if (is_row) {
		selection_get(&fields->selection, rec, fields->cells);
		table_write(&fields->table, fields->cells);
		output_line_done(sink->output);
	}
}

static void fields_record(struct stage *sink, struct record *rec)
{
	struct fields_sink *fields = (struct fields_sink *)sink;

	/*
	 * Only an undamaged sample has no ->members, and only such a sample can take a compiled
	 * row.
	 */
	if (rec->members || rec->error || fields->table.format == FORMAT_TEXT ||
	    !rows_write(&fields->rows, rec, &sink->output->w)) {
		take_other(fields, rec);
		return;
	}
	table_end_row(&fields->table, &sink->output->w);
	output_line_done(sink->output);
}

static size_t fields_repeat(struct stage *sink, const struct order_span *span)
{
	return rows_repeat(&((struct fields_sink *)sink)->rows, span, sink->output);
}

static void fields_free(struct stage *sink)
{
	struct fields_sink *fields = (struct fields_sink *)sink;

	rows_free(&fields->rows);
	json_sample_rows_free(fields->stacks);
	table_free(&fields->table);
	selection_free(&fields->selection);
	free(fields->cells);
	free(fields);
}

struct stage *fields_sink_new(struct stage *next)
{
	static const struct stage_ops ops = { .check = fields_check,
					      .begin = fields_begin,
					      .record = fields_record,
					      .repeat = fields_repeat,
					      .free = fields_free };
	struct fields_sink *fields = mem_alloc(sizeof(*fields));
	const struct columns *columns = &fields->selection.columns;

	fields->sink = stage_before(next, &ops);
	selection_init(&fields->selection, &next->options->fields);
	fields->sink.needs = fields->selection.needs;
	fields->cells = mem_array(columns->count, sizeof(*fields->cells));
	table_init(&fields->table, &fields->sink);
	for (size_t i = 0; i < columns->count; i++)
		table_add_column(&fields->table, columns->items[i].key, columns->items[i].hex_key);
	fields->rows = (struct rows){ compile_cells, fields, &fields->style };
	fields->stacks = json_sample_rows_new(&fields->sink.style);
	return &fields->sink;
}
