/* --fields: a row for each sample and count. What must stay whole goes to the format's own sink. */
#include "lib/output/table/row_steps.h"

struct fields_sink {
	struct sink sink;
	struct sink *whole;
	struct selection selection;
	struct table table;
	const struct value **cells;
	struct row_steps *steps; /* null for text */
};

static struct error *fields_check(struct sink *sink, const struct run_info *run)
{
	struct fields_sink *fields = (struct fields_sink *)sink;

	return error_context(selection_check(&fields->selection, run, sink->warnings), "--fields");
}

static void fields_begin(struct sink *sink, const struct run_info *run)
{
	struct fields_sink *fields = (struct fields_sink *)sink;

	sink_begin(fields->whole, run);
	selection_begin(&fields->selection, run);
	table_begin(&fields->table, run);
}

static NOINLINE void take_other(struct fields_sink *fields, const struct record *rec)
{
	struct sink *sink = &fields->sink;
	bool is_row = rec->type == PERF_RECORD_SAMPLE || rec->type == PERF_RECORD_READ ||
		      fields->selection.reads_bodies;
	bool is_trouble = rec->error || rec->type == PERF_RECORD_LOST ||
			  rec->type == PERF_RECORD_LOST_SAMPLES;

	if (is_trouble && format_has(sink->options->format, FORMAT_HAS_NOTES)) {
		sink_pass_record(sink, fields->whole, rec);
	} else if (is_row) {
		selection_get(&fields->selection, rec, fields->cells);
		table_write(&fields->table, fields->cells);
		output_line_done(sink->output);
	}
}

static void fields_record(struct sink *sink, const struct record *rec)
{
	struct fields_sink *fields = (struct fields_sink *)sink;

	/* Every record but a sample has the members of a body. */
	if (rec->members || rec->error || !fields->steps) {
		take_other(fields, rec);
		return;
	}
	row_steps_write(fields->steps, rec);
	output_line_done(sink->output);
}

static void fields_note(struct sink *sink, const struct note *note)
{
	sink_note(((struct fields_sink *)sink)->whole, note);
}

static void fields_free(struct sink *sink)
{
	struct fields_sink *fields = (struct fields_sink *)sink;

	fields->whole->ops->free(fields->whole);
	row_steps_free(fields->steps);
	table_free(&fields->table);
	selection_free(&fields->selection);
	free(fields->cells);
	free(fields);
}

struct sink *fields_sink_new(struct sink *whole)
{
	static const struct sink_ops ops = { .check = fields_check,
					     .begin = fields_begin,
					     .record = fields_record,
					     .note = fields_note,
					     .free = fields_free };
	struct fields_sink *fields = mem_alloc(sizeof(*fields));
	const struct columns *columns = &fields->selection.columns;

	fields->sink = *whole;
	fields->sink.ops = &ops;
	fields->whole = whole;
	selection_init(&fields->selection, &whole->options->fields);
	fields->sink.needs = fields->selection.needs;
	fields->cells = mem_array(columns->count, sizeof(*fields->cells));
	table_init(&fields->table, &fields->sink);
	for (size_t i = 0; i < columns->count; i++)
		table_add_column(&fields->table, columns->items[i].key, columns->items[i].hex_key);
	if (fields->table.format != FORMAT_TEXT)
		fields->steps = row_steps_new(&fields->selection, &fields->table);
	return &fields->sink;
}
