#include "lib/output/table/totals.h"

#include "lib/output/table/figures.h"

static struct total *add(struct totals *totals, enum total_kind kind, const char *key)
{
	struct total *total = MEM_PUSH(totals->items, totals->count);

	*total = (struct total){ kind, key };
	return total;
}

static void add_percentiles(struct totals *totals, const json_t *named)
{
	AUTO_JSON json_t *usual = totals->is_text ? json_string("50,99") : NULL;

	error_free(percentiles_parse(&totals->percentiles, named ?: usual));
	for (size_t i = 0; i < totals->percentiles.count; i++) {
		const struct percentile *percentile = &totals->percentiles.items[i];

		add(totals, TOTAL_PERCENTILE, percentile->key)->percentile = percentile;
	}
}

void totals_init(struct totals *totals, const struct options *options, const struct weight *weight)
{
	*totals = (struct totals){ .weight = weight, .is_text = options->format == FORMAT_TEXT };
	add(totals, TOTAL_COUNT, "count");
	if (totals->is_text)
		add(totals, TOTAL_SHARE, "share");
	if (!weight->selector)
		return;
	if (totals->is_text) {
		add(totals, TOTAL_SUM, "sum");
		add(totals, TOTAL_MEAN, "mean");
		add_percentiles(totals, options->percentiles);
		add(totals, TOTAL_MAX, "max");
	} else {
		add(totals, TOTAL_SUM, "sum");
		add(totals, TOTAL_MIN, "min");
		add(totals, TOTAL_MAX, "max");
		add_percentiles(totals, options->percentiles);
		add(totals, TOTAL_HISTOGRAM, "histogram");
	}
	if (weight->has_errors)
		add(totals, TOTAL_ERRORS, "errors");
}

void totals_free(struct totals *totals)
{
	free(totals->items);
	values_free(&totals->histogram);
}

/* A figure in the weight's own unit, such as a sum. In text, a time is rounded, as in "1.91s". */
static struct value amount(const struct totals *totals, struct total *total, __int128 number)
{
	if (totals->is_text && totals->weight->is_time)
		return figure_time(number, &total->numeral);
	return summing_value(number, &total->numeral);
}

/* The figures that only a row with at least one weight has. */
static struct value statistic(const struct totals *totals, struct total *total,
			      const struct histogram *weights)
{
	switch (total->kind) {
	case TOTAL_MEAN:
		if (!totals->weight->is_time)
			return figure_mean(weights->sum, weights->total, &total->numeral);
		return amount(totals, total, weights->sum / weights->total);
	case TOTAL_MIN:
		return amount(totals, total, weights->min);
	case TOTAL_MAX:
		return amount(totals, total, weights->max);
	default:
		return amount(totals, total,
			      histogram_at_rank(
				      weights, percentile_rank(total->percentile, weights->total)));
	}
}

static struct value value_of(const struct totals *totals, struct total *total,
			     const struct total_row *row, __int128 whole)
{
	const struct value nothing = { VALUE_NULL };

	switch (total->kind) {
	case TOTAL_COUNT:
		return (struct value){ VALUE_U64, .number = row->count };
	case TOTAL_ERRORS:
		return (struct value){ VALUE_U64, .number = row->errors };
	case TOTAL_SUM:
		return amount(totals, total, row->weights.sum);
	case TOTAL_SHARE:
		if (!whole)
			return nothing;
		return figure_share(totals->weight->selector ? row->weights.sum : row->count, whole,
				    &total->numeral);
	default:
		return row->weights.total ? statistic(totals, total, &row->weights) : nothing;
	}
}

void totals_fill(struct totals *totals, const struct total_row *row, __int128 whole,
		 const struct value **cells)
{
	for (size_t i = 0; i < totals->count; i++) {
		struct total *total = &totals->items[i];

		if (total->kind == TOTAL_HISTOGRAM) {
			totals->histogram.count = 0;
			histogram_describe(&row->weights, &totals->histogram);
			cells[i] = totals->histogram.items;
		} else {
			total->value = value_of(totals, total, row, whole);
			cells[i] = &total->value;
		}
	}
}
