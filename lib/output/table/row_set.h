/* The rows of --by: the totals for each distinct list of values, found by a hash of the values. */
#pragma once

#include "lib/base/idmap.h"
#include "lib/output/table/histogram.h"

#define ROWS_MAX 1000000

struct total_row {
	struct total_row *same_hash;
	size_t arrival; /* rows with equal totals are printed in the order of their first samples */
	u64 count;	/* of lines, ->errors included */
	u64 errors;	/* failed system calls, which are not in ->weights */
	u64 samples;	/* that make up those lines; a pair has two */
	struct histogram weights;
	struct value *cells[];
};

/* Set ->width in a zeroed one. */
struct row_set {
	size_t width; /* cells in a row */
	struct total_row **items;
	size_t count;
	struct idmap by_hash;
	struct total_row *last; /* the row of the sample before, which the next one often shares */
};

/* The row that has @cells, which is added if it is new. Null if there is no room to add it. */
struct total_row *row_set_find(struct row_set *set, const struct value *const *cells,
			       struct room *room);

/* Sorts ->items, the largest first: by the sum of the weights, and then by the count. */
void row_set_sort(struct row_set *set);

void row_set_clear(struct row_set *set);
