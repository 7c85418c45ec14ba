/*
 * The sum, the extremes and the counts by powers of two of some integers. For percentiles, each
 * power of two is cut into BUCKET_SLICES equal slices, and the middle of a slice is within 1/128 of
 * every number in the slice.
 */
#pragma once

#include "lib/output/summing.h"
#include "lib/output/text/textw.h"

#define BUCKET_SLICE_BITS 6
#define BUCKET_SLICES (1 << BUCKET_SLICE_BITS)

/* Bucket 0 is [0, 1), bucket n is [2^(n-1), 2^n), and bucket -n is [-2^(n-1), -2^(n-2)). */
struct bucket {
	int number;
	u64 count;
	u64 first;   /* how far the bucket's first integer is from the bucket's start */
	u64 *slices; /* counts; null while every integer equals the first, or without percentiles */
};

/* Zeroed, it is empty. Only buckets that have a count are kept, in ascending order. */
struct histogram {
	__int128 sum, min, max;
	u64 total; /* how many integers were added */
	struct bucket *buckets;
	size_t count;
};

/* Returns false, having added nothing, if @room lacks the memory that @number needs. */
bool histogram_add(struct histogram *histogram, __int128 number, bool for_percentiles,
		   struct room *room);

/* The integer that has @rank in ascending order, from 1 to ->total, within 1%. */
__int128 histogram_at_rank(const struct histogram *histogram, u64 rank);

/* Adds an array of {"from", "to", "count"}. A bucket includes its "from" and not its "to". */
void histogram_describe(const struct histogram *histogram, struct values *out);

/* Ends the line with a bar for @count. A count of @most gets the full length. */
void histogram_draw_bar(u64 count, u64 most, struct textw *tw);

/* Writes a line with a bar for each bucket from the lowest to the highest. */
void histogram_draw(const struct histogram *histogram, bool is_time, struct textw *tw);

void histogram_free(struct histogram *histogram);
