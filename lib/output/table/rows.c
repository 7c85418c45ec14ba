/*
 * The stage for --by and --weight. In place of the samples, it prints a row for each distinct value
 * of the --by fields, so memory grows with the number of rows. Counts, loss and undecodable records
 * go on to the sink, and other records are not shown.
 */
#include "lib/host/limits.h"
#include "lib/output/table/histogram.h"
#include "lib/output/table/table.h"
#include "lib/select/selection.h"

#define ROWS_MAX 1000000
#define KEY_BYTES_MAX (256 << 20)

/* An estimate of the memory of one row and its histogram, without the values of its fields. */
#define ROW_BYTES 512

/* The columns that come before and after the fields: time, count, sum, min, max, histogram. */
#define TOTALS_MAX 6

struct row {
	struct row *same_hash;
	size_t arrival; /* rows with equal totals are printed in the order of their first samples */
	u64 count;
	struct histogram weights;
	struct value *cells[];
};

struct rows_stage {
	struct stage stage;
	struct selection by;
	struct selector *weight; /* may be null */
	struct table table;
	const struct value **cells;

	struct idmap by_hash;
	struct row *last; /* the row of the sample before, which the next one often shares */
	struct row **items;
	size_t row_count, key_bytes;
	u64 room; /* bytes that rows may take: a quarter of what ulimit -v leaves */
	bool ran_short;
	u64 left_out;	  /* samples that would have made a row past the limit */
	u64 interval_end; /* on the records' clock; 0 until that is known */
	u64 latest;
};

static void clear_rows(struct rows_stage *rows)
{
	for (size_t i = 0; i < rows->row_count; i++) {
		struct row *row = rows->items[i];

		for (size_t c = 0; c < rows->by.columns.count; c++)
			free(row->cells[c]);
		histogram_free(&row->weights);
		free(row);
	}
	free(TAKE(rows->items));
	idmap_clear(&rows->by_hash, NULL);
	rows->row_count = rows->key_bytes = 0;
	rows->last = NULL;
}

/* Adds a row for the values in ->cells. Returns null if a limit leaves no room for it. */
static struct row *add_row(struct rows_stage *rows, u64 hash)
{
	const size_t count = rows->by.columns.count;

	if (rows->row_count == ROWS_MAX || rows->key_bytes > KEY_BYTES_MAX)
		return NULL;
	if (rows->key_bytes + rows->row_count * ROW_BYTES > rows->room) {
		rows->ran_short = true;
		return NULL;
	}

	struct row *row = mem_alloc(sizeof(*row) + count * sizeof(*row->cells));

	for (size_t i = 0; i < count; i++) {
		row->cells[i] = value_copy(rows->cells[i]);
		rows->key_bytes += value_size(rows->cells[i]);
	}
	row->arrival = rows->row_count;
	row->same_hash = idmap_put(&rows->by_hash, hash, row);
	return *MEM_PUSH(rows->items, rows->row_count) = row;
}

static inline bool has_cells_of(const struct rows_stage *rows, const struct row *row)
{
	for (size_t i = 0; i < rows->by.columns.count; i++)
		if (!value_equal(rows->cells[i], row->cells[i]))
			return false;
	return true;
}

static struct row *row_of(struct rows_stage *rows, const struct record *rec)
{
	u64 hash = 0;

	selection_get(&rows->by, rec, rows->cells);
	if (rows->last && has_cells_of(rows, rows->last))
		return rows->last;
	for (size_t i = 0; i < rows->by.columns.count; i++)
		hash = value_hash(hash, rows->cells[i]);

	struct row *row = idmap_get(&rows->by_hash, hash);

	while (row && !has_cells_of(rows, row))
		row = row->same_hash;
	return rows->last = row ?: add_row(rows, hash);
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

static bool draws_bars(const struct rows_stage *rows)
{
	return rows->stage.options->format == FORMAT_TEXT;
}

/* Points ->cells at the columns of @row. @totals and @histogram store the computed ones. */
static void fill_cells(struct rows_stage *rows, const struct row *row, u64 time,
		       struct value *totals, struct values *histogram)
{
	const struct value **cell = rows->cells;

	totals[0] = (struct value){ VALUE_TIME, .number = time };
	totals[1] = (struct value){ VALUE_U64, .number = row->count };
	totals[2] = histogram_value(row->weights.sum);
	totals[3] = histogram_value(row->weights.min);
	totals[4] = histogram_value(row->weights.max);
	if (rows->stage.options->interval)
		*cell++ = &totals[0];
	for (size_t i = 0; i < rows->by.columns.count; i++)
		*cell++ = row->cells[i];
	for (size_t i = 1; i < (rows->weight ? 5 : 2); i++)
		*cell++ = &totals[i];
	histogram->count = 0;
	histogram_describe(&row->weights, histogram);
	*cell = histogram->items;
}

/* In text a weight's histogram goes under its row, and a bare count gets a bar beside it. */
static void draw(struct rows_stage *rows, const struct row *row)
{
	struct textw tw = { &rows->stage.output->w, rows->table.in_colour };

	if (rows->weight) {
		histogram_draw(&row->weights, &tw);
		textw_end_line(&tw);
		rows->table.has_header = false;
	} else {
		tw.out->pos--; /* back over the row's newline */
		histogram_draw_bar(row->count, rows->items[0]->count, &tw);
	}
}

/* Prints the rows for the time up to @time, and starts afresh. */
static void print_rows(struct rows_stage *rows, u64 time)
{
	AUTO_VALUES struct values histogram = { 0 };
	struct value totals[TOTALS_MAX];

	if (rows->row_count)
		qsort(rows->items, rows->row_count, sizeof(*rows->items), compare_rows);
	rows->table.has_header = false;
	for (size_t i = 0; draws_bars(rows) && i < rows->row_count; i++) {
		fill_cells(rows, rows->items[i], time, totals, &histogram);
		table_measure(&rows->table, rows->cells);
	}
	for (size_t i = 0; i < rows->row_count; i++) {
		fill_cells(rows, rows->items[i], time, totals, &histogram);
		table_write(&rows->table, rows->cells);
		if (draws_bars(rows))
			draw(rows, rows->items[i]);
		output_line_done(rows->stage.output);
	}
	clear_rows(rows);
}

static void rows_tick(struct stage *stage, u64 time)
{
	struct rows_stage *rows = (struct rows_stage *)stage;
	u64 interval = stage->options->interval;

	rows->latest = max_u64(rows->latest, time);
	if (!interval || !time)
		return;
	if (!rows->interval_end)
		rows->interval_end = time + interval;
	if (time < rows->interval_end)
		return;
	print_rows(rows, rows->interval_end);
	rows->interval_end += (time - rows->interval_end) / interval * interval + interval;
}

static void rows_record(struct stage *stage, struct record *rec)
{
	struct rows_stage *rows = (struct rows_stage *)stage;

	if (stage->options->interval && rec->sample.fields & PERF_SAMPLE_TIME)
		rows_tick(stage, rec->sample.time);
	if (unlikely(rec->type != PERF_RECORD_SAMPLE || rec->error)) {
		if (rec->error || rec->type == PERF_RECORD_READ || rec->type == PERF_RECORD_LOST ||
		    rec->type == PERF_RECORD_LOST_SAMPLES)
			stage_pass(stage, rec);
		return;
	}

	const struct value *weight = rows->weight ? selector_get(rows->weight, rec) : NULL;

	if (weight && !value_is_integer(weight)) {
		stage_leave_out(stage, rec, LEFT_OUT_NO_WEIGHT);
		return;
	}

	struct row *row = row_of(rows, rec);

	if (!row) {
		rows->left_out++;
		stage_leave_out(stage, rec, LEFT_OUT_LIMIT);
		return;
	}
	row->count++;
	if (weight)
		histogram_add(&row->weights, weight);
}

static struct error *rows_check(struct stage *stage, const struct run_info *run)
{
	struct rows_stage *rows = (struct rows_stage *)stage;
	struct error *err = error_context(selection_check(&rows->by, run, stage->warnings), "--by");

	if (!err && rows->weight)
		err = error_context(selector_check(rows->weight, run, true, stage->warnings),
				    "--weight");
	return err;
}

static void rows_begin(struct stage *stage, const struct run_info *run)
{
	struct rows_stage *rows = (struct rows_stage *)stage;

	rows->room = limits_free_address_space() / 4;
	selection_begin(&rows->by, run);
	table_begin(&rows->table, run);
	if (!run->recording)
		rows_tick(stage, run->clock_time);
}

static struct error *rows_end(struct stage *stage)
{
	struct rows_stage *rows = (struct rows_stage *)stage;

	print_rows(rows, rows->latest);
	if (rows->ran_short)
		error_hint(warnings_add(stage->warnings,
					"%llu samples are in no row, since memory was short",
					rows->left_out),
			   "raise ulimit -v, name fewer fields, or add --interval");
	else if (rows->left_out)
		error_hint(
			warnings_add(stage->warnings,
				     "%llu samples are in no row, since --by keeps at most %d rows "
				     "and %d MiB of their fields",
				     rows->left_out, ROWS_MAX, KEY_BYTES_MAX >> 20),
			"name fewer fields, add --interval, or add up --fields in an SQL engine");
	return NULL;
}

static void rows_free(struct stage *stage)
{
	struct rows_stage *rows = (struct rows_stage *)stage;

	clear_rows(rows);
	table_free(&rows->table);
	selection_free(&rows->by);
	selector_free(rows->weight);
	free(rows->cells);
	free(rows);
}

static void add_columns(struct rows_stage *rows)
{
	static const char *const totals[] = { "count", "sum", "min", "max", "histogram" };
	const struct columns *by = &rows->by.columns;
	size_t total_count = !rows->weight ? 1 : ARRAY_SIZE(totals) - draws_bars(rows);

	if (rows->stage.options->interval)
		table_add_column(&rows->table, "time", NULL);
	for (size_t i = 0; i < by->count; i++)
		table_add_column(&rows->table, by->items[i].key, by->items[i].hex_key);
	for (size_t i = 0; i < total_count; i++)
		table_add_column(&rows->table, totals[i], NULL);
}

struct stage *rows_stage_new(struct stage *next)
{
	static const struct stage_ops ops = { .check = rows_check,
					      .begin = rows_begin,
					      .record = rows_record,

					      .tick = rows_tick,
					      .end = rows_end,
					      .free = rows_free };
	struct rows_stage *rows = mem_alloc(sizeof(*rows));
	const struct options *options = next->options;

	rows->stage = stage_before(next, &ops);
	selection_init(&rows->by, &options->by);
	rows->weight = options->weight ? selector_new(options->weight) : NULL;
	rows->stage.needs = rows->by.needs | (rows->weight ? selector_needs(rows->weight) : 0);
	rows->cells = mem_array(rows->by.columns.count + TOTALS_MAX, sizeof(*rows->cells));
	table_init(&rows->table, &rows->stage);
	add_columns(rows);
	return &rows->stage;
}
