/* The sum, the extremes and the counts by powers of two of some integers. */
#pragma once

#include "lib/base/value.h"
#include "lib/output/text/textw.h"

/* Bucket 0 is [0, 1), bucket n is [2^(n-1), 2^n), and bucket -n is [-2^(n-1), -2^(n-2)). */
struct bucket {
	int number;
	u64 count;
};

/* Zeroed, it is empty. Only buckets that have a count are kept, in ascending order. */
struct histogram {
	__int128 sum, min, max;
	struct bucket *buckets;
	size_t count;
};

void histogram_add(struct histogram *histogram, const struct value *integer);

/* @number as a value, held to what 64 bits can show. */
struct value histogram_value(__int128 number);

/* Adds an array of {"from", "to", "count"}. A bucket includes its "from" and not its "to". */
void histogram_describe(const struct histogram *histogram, struct values *out);

/* Ends the line with a bar for @count, which is of full length for @most. */
void histogram_draw_bar(u64 count, u64 most, struct textw *tw);

/* Writes a line with a bar for each bucket from the lowest to the highest. */
void histogram_draw(const struct histogram *histogram, struct textw *tw);

static inline void histogram_free(struct histogram *histogram)
{
	free(histogram->buckets);
}
