/* The columns of a row that follow its --by fields: which of them a run has, and their values. */
#pragma once

#include "lib/output/table/row_set.h"
#include "lib/request/percentiles.h"

enum total_kind {
	TOTAL_COUNT,
	TOTAL_SHARE,
	TOTAL_ERRORS,
	TOTAL_SUM,
	TOTAL_MEAN,
	TOTAL_MIN,
	TOTAL_PERCENTILE,
	TOTAL_MAX,
	TOTAL_HISTOGRAM,
};

struct total {
	enum total_kind kind;
	const char *key;
	const struct percentile *percentile;
	struct value value; /* in the row of the last totals_fill() */
	struct numeral numeral;
};

struct totals {
	struct total *items;
	size_t count;
	struct percentiles percentiles;
	const struct weight *weight;
	bool is_text;
	struct values histogram;
};

/* @weight must have been checked. */
void totals_init(struct totals *totals, const struct options *options, const struct weight *weight);
void totals_free(struct totals *totals);

/* Points a cell at each total of @row. A share is a part of @whole, or null if @whole is 0. */
void totals_fill(struct totals *totals, const struct total_row *row, __int128 whole,
		 const struct value **cells);
