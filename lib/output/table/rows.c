/*
 * The stage for --by and --weight. In place of the samples, it prints a row for each distinct value
 * of the --by fields, so memory grows with the number of rows. Counts, loss and undecodable records
 * go on to the sink, and other records are not shown.
 */
#include "lib/output/table/table.h"
#include "lib/output/table/totals.h"
#include "lib/select/selection.h"

struct rows_stage {
	struct summing summing;
	struct selection by;
	size_t wall; /* under --interval, the index of "wall" in ->by; else the field count */
	struct totals totals;
	struct table table;
	const struct value **cells;

	struct row_set set;
	__int128 whole;	    /* of the interval's weights, which each row has a share of */
	bool has_negatives; /* among those weights, so that a share would mean nothing */
};

/* Points ->cells at the columns of @row, for the interval that ends at @time. */
static void fill_cells(struct rows_stage *rows, const struct total_row *row,
		       const struct value *time)
{
	const struct record end = { .sample = { PERF_SAMPLE_TIME, .time = time->number } };
	const struct value **cell = rows->cells;

	if (rows->summing.stage.options->interval)
		*cell++ = time;
	for (size_t i = 0; i < rows->set.width; i++)
		*cell++ =
			i == rows->wall ? selector_get(rows->by.selectors[i], &end) : row->cells[i];
	totals_fill(&rows->totals, row, rows->has_negatives ? 0 : rows->whole, cell);
}

/* A weight's histogram goes under its row, and a bare count gets a bar beside it. */
static void draw(struct rows_stage *rows, const struct total_row *row)
{
	struct textw tw = { &rows->summing.stage.output->w, rows->table.in_colour };

	if (rows->summing.weight.selector) {
		histogram_draw(&row->weights, rows->summing.weight.is_time, &tw);
		textw_end_line(&tw);
		rows->table.has_header = false;
	} else {
		tw.out->pos--; /* back over the row's newline */
		histogram_draw_bar(row->count, rows->set.items[0]->count, &tw);
	}
}

/* Sorts the rows, and returns how many of them are to be printed. */
static size_t choose_rows(struct rows_stage *rows)
{
	const struct stage *stage = &rows->summing.stage;
	struct row_set *set = &rows->set;

	/* --weight alone has its one row even without a sample. */
	if (!set->width)
		row_set_find(set, rows->cells, &(struct room){ SUMMING_BYTES_MAX });
	row_set_sort(set);

	/* A row is empty, and sorts as a sum of 0, if its first weight found no room. */
	size_t chosen = 0;

	for (size_t i = 0; i < set->count; i++) {
		struct total_row *row = set->items[i];

		if (!row->count && set->width)
			continue;
		if (stage->options->top && chosen == stage->options->top) {
			ledger_add_left_out(stage->ledger, LEFT_OUT_UNSELECTED, row->samples);
			continue;
		}
		set->items[i] = set->items[chosen];
		set->items[chosen++] = row;
	}
	return chosen;
}

static void print_rows(struct summing *summing, u64 end)
{
	struct rows_stage *rows = (struct rows_stage *)summing;
	const struct value time = { VALUE_TIME, .number = end };
	const size_t count = choose_rows(rows);
	const bool is_text = rows->totals.is_text;
	const bool draws = is_text && (summing->stage.options->histogram ||
				       (count == 1 && summing->weight.selector));

	rows->table.has_header = false;
	for (size_t i = 0; is_text && i < count; i++) {
		fill_cells(rows, rows->set.items[i], &time);
		table_measure(&rows->table, rows->cells);
	}
	for (size_t i = 0; i < count; i++) {
		fill_cells(rows, rows->set.items[i], &time);
		table_write(&rows->table, rows->cells);
		if (draws)
			draw(rows, rows->set.items[i]);
		output_line_done(summing->stage.output);
	}
	row_set_clear(&rows->set);
	rows->whole = 0;
	rows->has_negatives = false;
}

/* Returns false if there is no room for the sample. */
static bool add_sample(struct rows_stage *rows, const struct record *rec, bool is_error,
		       __int128 amount)
{
	static const struct value nothing = { VALUE_NULL };
	struct summing *summing = &rows->summing;

	selection_get(&rows->by, rec, rows->cells);
	rows->cells[rows->wall] = &nothing;

	struct total_row *row = row_set_find(&rows->set, rows->cells, &summing->room);

	if (!is_error) {
		rows->whole += amount;
		rows->has_negatives |= amount < 0;
	}
	if (!row)
		return false;
	if (summing->weight.selector && !is_error &&
	    !histogram_add(&row->weights, amount, rows->totals.percentiles.count, &summing->room))
		return false;
	row->count++;
	row->errors += is_error;
	row->samples += rec->sample_count;
	return true;
}

static void rows_record(struct stage *stage, struct record *rec)
{
	struct rows_stage *rows = (struct rows_stage *)stage;
	__int128 amount;

	summing_follow(&rows->summing, rec);
	if (unlikely(rec->type != PERF_RECORD_SAMPLE || rec->error)) {
		if (rec->error || rec->type == PERF_RECORD_READ || rec->type == PERF_RECORD_LOST ||
		    rec->type == PERF_RECORD_LOST_SAMPLES)
			stage_pass(stage, rec);
		return;
	}

	enum weighing weighing = weight_get(&rows->summing.weight, rec, &amount);

	if (weighing == WEIGHT_MISSING)
		stage_leave_out(stage, rec, LEFT_OUT_NO_WEIGHT);
	else if (!add_sample(rows, rec, weighing == WEIGHT_IS_ERRNO, amount))
		summing_refuse(&rows->summing, rec);
}

/* Adds a column that --by does not name, unless a field of --by has its @key. */
static struct error *add_own_column(struct rows_stage *rows, const char *key)
{
	table_add_column(&rows->table, key, NULL);
	return error_context(columns_spare(&rows->by.columns, key), "--by");
}

static struct error *add_columns(struct rows_stage *rows)
{
	const struct options *options = rows->summing.stage.options;
	const struct columns *by = &rows->by.columns;
	struct error *err = options->interval ? add_own_column(rows, "time") : NULL;

	rows->wall = by->count;
	for (size_t i = 0; i < by->count; i++) {
		table_add_column(&rows->table, by->items[i].key, by->items[i].hex_key);
		if (options->interval && !strcmp(by->items[i].path, "wall"))
			rows->wall = i;
	}
	totals_init(&rows->totals, options, &rows->summing.weight);
	for (size_t i = 0; !err && i < rows->totals.count; i++)
		err = add_own_column(rows, rows->totals.items[i].key);
	rows->cells = mem_array(rows->table.count, sizeof(*rows->cells));
	return err;
}

/* Refuses a counting event under CSV, unless its leader's samples carry its count in READ. */
static struct error *refuse_counts(const struct catalog *catalog)
{
	for (size_t i = 0; i < catalog->count; i++) {
		const struct source *source = catalog->sources[i];

		if (source_is_listed(source) && attr_counts(&source->attr) &&
		    !(attr_samples(&source->leader->attr) &&
		      HAS_SAMPLED(&source->leader->attr, READ)))
			return error_hint(
				error_event(error_new(ERROR_REQUEST,
						      "rows in CSV have no place for its count"),
					    source->name),
				"use json or text, which print a count beside the rows");
	}
	return NULL;
}

static struct error *rows_check(struct stage *stage, const struct run_info *run)
{
	struct rows_stage *rows = (struct rows_stage *)stage;
	struct error *err = error_context(selection_check(&rows->by, run, stage->warnings), "--by");

	err = err ?: weight_check(&rows->summing.weight, run, stage->warnings);
	if (!err && stage->options->format == FORMAT_CSV)
		err = refuse_counts(run->catalog);
	err = err ?: add_columns(rows);
	return err ?: table_check(&rows->table);
}

static void rows_begin(struct stage *stage, const struct run_info *run)
{
	struct rows_stage *rows = (struct rows_stage *)stage;

	selection_begin(&rows->by, run);
	table_begin(&rows->table);
	summing_begin(&rows->summing, run, "table");
}

static struct error *rows_end(struct stage *stage)
{
	summing_end((struct summing *)stage, "row",
		    "name fewer fields, add --interval, or add up --fields in an SQL engine");
	return NULL;
}

static void rows_free(struct stage *stage)
{
	struct rows_stage *rows = (struct rows_stage *)stage;

	row_set_clear(&rows->set);
	table_free(&rows->table);
	totals_free(&rows->totals);
	selection_free(&rows->by);
	weight_free(&rows->summing.weight);
	free(rows->cells);
	free(rows);
}

struct stage *rows_stage_new(struct stage *next)
{
	static const struct stage_ops ops = { .check = rows_check,
					      .begin = rows_begin,
					      .record = rows_record,
					      .tick = summing_tick,
					      .end = rows_end,
					      .free = rows_free };
	struct rows_stage *rows = mem_alloc(sizeof(*rows));
	struct summing *summing = &rows->summing;

	*summing = (struct summing){ stage_before(next, &ops), .print = print_rows };
	weight_init(&summing->weight, next->options->weight);
	selection_init(&rows->by, &next->options->by);
	summing->stage.needs = rows->by.needs | weight_needs(&summing->weight);
	rows->set.width = rows->by.columns.count;
	table_init(&rows->table, &summing->stage);
	return &summing->stage;
}
