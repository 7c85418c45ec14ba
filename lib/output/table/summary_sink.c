/*
 * --by and --weight: in place of the samples, a row for each distinct value of some fields. Memory
 * follows the number of rows. Every other record goes to the format's own sink.
 */
#include "lib/host/limits.h"
#include "lib/output/table/histogram.h"
#include "lib/output/table/table.h"
#include "lib/select/selection.h"

#define ROWS_MAX 1000000
#define KEY_BYTES_MAX (256 << 20)

/* About what a row takes beside its fields, with a histogram. */
#define ROW_BYTES 512

/* The columns that come before and after the fields: time, count, sum, min, max, histogram. */
#define TOTALS_MAX 6

struct row {
	struct row *same_hash;
	size_t arrival; /* which breaks ties */
	u64 count;
	struct histogram weights;
	struct value *cells[];
};

struct summary_sink {
	struct sink sink;
	struct sink *whole;
	struct selection by;
	struct selector *weight; /* may be null */
	struct table table;
	const struct value **cells;

	struct idmap by_hash;
	struct row *last; /* the row of the sample before, which the next one often shares */
	struct row **rows;
	size_t row_count, key_bytes;
	u64 room; /* for the rows: a quarter of what ulimit -v leaves */
	bool ran_short;
	u64 left_out;	  /* samples that would have made a row past the limit */
	u64 interval_end; /* on the records' clock; 0 until that is known */
	u64 latest;
};

static void clear_rows(struct summary_sink *summary)
{
	for (size_t i = 0; i < summary->row_count; i++) {
		struct row *row = summary->rows[i];

		for (size_t c = 0; c < summary->by.columns.count; c++)
			free(row->cells[c]);
		histogram_free(&row->weights);
		free(row);
	}
	free(TAKE(summary->rows));
	idmap_clear(&summary->by_hash, NULL);
	summary->row_count = summary->key_bytes = 0;
	summary->last = NULL;
}

/* Null past the limits. */
static struct row *add_row(struct summary_sink *summary, u64 hash)
{
	const size_t count = summary->by.columns.count;

	if (summary->row_count == ROWS_MAX || summary->key_bytes > KEY_BYTES_MAX)
		return NULL;
	if (summary->key_bytes + summary->row_count * ROW_BYTES > summary->room) {
		summary->ran_short = true;
		return NULL;
	}

	struct row *row = mem_alloc(sizeof(*row) + count * sizeof(*row->cells));

	for (size_t i = 0; i < count; i++) {
		row->cells[i] = value_copy(summary->cells[i]);
		summary->key_bytes += value_size(summary->cells[i]);
	}
	row->arrival = summary->row_count;
	row->same_hash = idmap_put(&summary->by_hash, hash, row);
	return *MEM_PUSH(summary->rows, summary->row_count) = row;
}

static inline bool has_cells_of(const struct summary_sink *summary, const struct row *row)
{
	for (size_t i = 0; i < summary->by.columns.count; i++)
		if (!value_equal(summary->cells[i], row->cells[i]))
			return false;
	return true;
}

static struct row *row_of(struct summary_sink *summary, const struct record *rec)
{
	u64 hash = 0;

	selection_get(&summary->by, rec, summary->cells);
	if (summary->last && has_cells_of(summary, summary->last))
		return summary->last;
	for (size_t i = 0; i < summary->by.columns.count; i++)
		hash = value_hash(hash, summary->cells[i]);

	struct row *row = idmap_get(&summary->by_hash, hash);

	while (row && !has_cells_of(summary, row))
		row = row->same_hash;
	return summary->last = row ?: add_row(summary, hash);
}

/* The largest first. Without a weight, every sum is 0. */
static int compare_rows(const void *left, const void *right)
{
	const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;

	if (a->weights.sum != b->weights.sum)
		return a->weights.sum > b->weights.sum ? -1 : 1;
	if (a->count != b->count)
		return a->count > b->count ? -1 : 1;
	return a->arrival < b->arrival ? -1 : 1;
}

static bool draws_bars(const struct summary_sink *summary)
{
	return summary->sink.options->format == FORMAT_TEXT;
}

/* Points ->cells at the values of @row, which go in @totals and @histogram. */
static void fill_cells(struct summary_sink *summary, const struct row *row, u64 time,
		       struct value *totals, struct values *histogram)
{
	const struct value **cell = summary->cells;

	totals[0] = (struct value){ VALUE_TIME, .number = time };
	totals[1] = (struct value){ VALUE_U64, .number = row->count };
	totals[2] = histogram_value(row->weights.sum);
	totals[3] = histogram_value(row->weights.min);
	totals[4] = histogram_value(row->weights.max);
	if (summary->sink.options->interval)
		*cell++ = &totals[0];
	for (size_t i = 0; i < summary->by.columns.count; i++)
		*cell++ = row->cells[i];
	for (size_t i = 1; i < (summary->weight ? 5 : 2); i++)
		*cell++ = &totals[i];
	histogram->count = 0;
	histogram_describe(&row->weights, histogram);
	*cell = histogram->items;
}

/* In text a weight's histogram goes under its row, and a bare count gets a bar beside it. */
static void draw(struct summary_sink *summary, const struct row *row)
{
	struct textw tw = { &summary->sink.output->w, summary->table.in_colour };

	if (summary->weight) {
		histogram_draw(&row->weights, &tw);
		textw_end_line(&tw);
		summary->table.has_header = false;
	} else {
		tw.out->pos--; /* back over the row's newline */
		histogram_draw_bar(row->count, summary->rows[0]->count, &tw);
	}
}

/* Prints the rows for the time up to @time, and starts afresh. */
static void print_rows(struct summary_sink *summary, u64 time)
{
	AUTO_VALUES struct values histogram = { 0 };
	struct value totals[TOTALS_MAX];

	if (summary->row_count)
		qsort(summary->rows, summary->row_count, sizeof(*summary->rows), compare_rows);
	summary->table.has_header = false;
	for (size_t i = 0; draws_bars(summary) && i < summary->row_count; i++) {
		fill_cells(summary, summary->rows[i], time, totals, &histogram);
		table_measure(&summary->table, summary->cells);
	}
	for (size_t i = 0; i < summary->row_count; i++) {
		fill_cells(summary, summary->rows[i], time, totals, &histogram);
		table_write(&summary->table, summary->cells);
		if (draws_bars(summary))
			draw(summary, summary->rows[i]);
		output_line_done(summary->sink.output);
	}
	clear_rows(summary);
}

static void summary_tick(struct sink *sink, u64 time)
{
	struct summary_sink *summary = (struct summary_sink *)sink;
	u64 interval = sink->options->interval;

	summary->latest = max_u64(summary->latest, time);
	if (!interval || !time)
		return;
	if (!summary->interval_end)
		summary->interval_end = time + interval;
	if (time < summary->interval_end)
		return;
	print_rows(summary, summary->interval_end);
	summary->interval_end += (time - summary->interval_end) / interval * interval + interval;
}

static void summary_record(struct sink *sink, const struct record *rec)
{
	struct summary_sink *summary = (struct summary_sink *)sink;

	if (sink->options->interval && rec->sample.fields & PERF_SAMPLE_TIME)
		summary_tick(sink, rec->sample.time);
	if (unlikely(rec->type != PERF_RECORD_SAMPLE || rec->error)) {
		if (rec->error || rec->type == PERF_RECORD_READ || rec->type == PERF_RECORD_LOST ||
		    rec->type == PERF_RECORD_LOST_SAMPLES)
			sink_pass_record(sink, summary->whole, rec);
		return;
	}

	const struct value *weight = summary->weight ? selector_get(summary->weight, rec) : NULL;

	if (weight && !value_is_integer(weight))
		return;

	struct row *row = row_of(summary, rec);

	if (!row) {
		summary->left_out++;
		return;
	}
	row->count++;
	if (weight)
		histogram_add(&row->weights, weight);
}

static struct error *summary_check(struct sink *sink, const struct run_info *run)
{
	struct summary_sink *summary = (struct summary_sink *)sink;
	struct error *err =
		error_context(selection_check(&summary->by, run, sink->warnings), "--by");

	if (!err && summary->weight)
		err = error_context(selector_check(summary->weight, run, true, sink->warnings),
				    "--weight");
	return err;
}

static void summary_begin(struct sink *sink, const struct run_info *run)
{
	struct summary_sink *summary = (struct summary_sink *)sink;

	summary->room = limits_free_address_space() / 4;
	sink_begin(summary->whole, run);
	selection_begin(&summary->by, run);
	table_begin(&summary->table, run);
	if (!run->recording)
		summary_tick(sink, run->clock_time);
}

static void summary_note(struct sink *sink, const struct note *note)
{
	sink_note(((struct summary_sink *)sink)->whole, note);
}

static struct error *summary_end(struct sink *sink)
{
	struct summary_sink *summary = (struct summary_sink *)sink;

	print_rows(summary, summary->latest);
	if (summary->ran_short)
		error_hint(warnings_add(sink->warnings,
					"%llu samples are in no row, since memory was short",
					summary->left_out),
			   "raise ulimit -v, name fewer fields, or add --interval");
	else if (summary->left_out)
		error_hint(
			warnings_add(sink->warnings,
				     "%llu samples are in no row, since --by keeps at most %d rows "
				     "and %d MiB of their fields",
				     summary->left_out, ROWS_MAX, KEY_BYTES_MAX >> 20),
			"name fewer fields, add --interval, or add up --fields in an SQL engine");
	return NULL;
}

static void summary_free(struct sink *sink)
{
	struct summary_sink *summary = (struct summary_sink *)sink;

	clear_rows(summary);
	summary->whole->ops->free(summary->whole);
	table_free(&summary->table);
	selection_free(&summary->by);
	selector_free(summary->weight);
	free(summary->cells);
	free(summary);
}

static void add_columns(struct summary_sink *summary)
{
	static const char *const totals[] = { "count", "sum", "min", "max", "histogram" };
	const struct columns *by = &summary->by.columns;
	size_t total_count = !summary->weight ? 1 : ARRAY_SIZE(totals) - draws_bars(summary);

	if (summary->sink.options->interval)
		table_add_column(&summary->table, "time", NULL);
	for (size_t i = 0; i < by->count; i++)
		table_add_column(&summary->table, by->items[i].key, by->items[i].hex_key);
	for (size_t i = 0; i < total_count; i++)
		table_add_column(&summary->table, totals[i], NULL);
}

struct sink *summary_sink_new(struct sink *whole)
{
	static const struct sink_ops ops = { .check = summary_check,
					     .begin = summary_begin,
					     .record = summary_record,
					     .note = summary_note,
					     .pause = summary_tick,
					     .end = summary_end,
					     .free = summary_free };
	struct summary_sink *summary = mem_alloc(sizeof(*summary));
	const struct options *options = whole->options;

	summary->sink = *whole;
	summary->sink.ops = &ops;
	summary->whole = whole;
	selection_init(&summary->by, &options->by);
	summary->weight = options->weight ? selector_new(options->weight) : NULL;
	summary->sink.needs =
		summary->by.needs | (summary->weight ? selector_needs(summary->weight) : 0);
	summary->cells = mem_array(summary->by.columns.count + TOTALS_MAX, sizeof(*summary->cells));
	table_init(&summary->table, &summary->sink);
	add_columns(summary);
	return &summary->sink;
}
