/* The list of --percentiles. */
#pragma once

#include <jansson.h>

#include "lib/base/error.h"

#define PERCENTILES_MAX 32

/* A percentile is kept as a whole number of these parts of 100%, so that its rank is exact. */
#define PERCENTILE_WHOLE 100000000

struct percentile {
	u32 parts;
	char key[20]; /* as in "p99.9" */
};

struct percentiles {
	struct percentile items[PERCENTILES_MAX];
	size_t count;
};

/* @json is null, a number, a text such as "50,99.9", or an array of numbers and such texts. */
struct error *percentiles_parse(struct percentiles *list, const json_t *json);

/* The least rank, from 1 to @count, that has at least the percentile's share at or below it. */
static inline u64 percentile_rank(const struct percentile *percentile, u64 count)
{
	return max_u64(
		((__int128)count * percentile->parts + PERCENTILE_WHOLE - 1) / PERCENTILE_WHOLE, 1);
}
