/*
 * --pair: joins the sample that begins something with the one that ends it. An entry is copied and
 * held until its exit comes, so memory follows the calls in progress, up to PAIRS_OPEN_MAX.
 */
#pragma once

#include "lib/output/sink.h"

#define PAIRS_OPEN_MAX 100000

/* Where the lines go, in their order. */
struct pair_printer {
	void (*print)(void *context, const struct record *rec);
	void *context;
};

struct pairs;

struct pairs *pairs_new(const struct options *options, struct pair_printer printer,
			struct warnings *warnings);
void pairs_free(struct pairs *pairs);

/* Finds which of the catalog's events make pairs. Refuses a pair that the run cannot make. */
struct error *pairs_plan(struct pairs *pairs, const struct catalog *catalog);

/* False for a sample that only tells when a thread woke, and so needs no names or symbols. */
bool pairs_may_print(const struct pairs *pairs, const struct record *rec);

/* Takes each record that would be printed, in time order, and prints what it completes. */
void pairs_take(struct pairs *pairs, struct record *rec);

/* Takes each record that would not be, since a thread's EXIT ends its open pairs. */
void pairs_observe(struct pairs *pairs, const struct record *rec);

/* There are no more records: prints the entries that are still open, as unpaired. */
void pairs_finish(struct pairs *pairs);
