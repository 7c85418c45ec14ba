/*
 * The runs that one request asks for: one for each variant of its matrix, or
 * just the one if it has none. All variants are read before the first one runs,
 * so that a bad one stops nothing halfway, and each is read again when its turn
 * comes, so that memory does not grow with their number.
 */
#pragma once

#include "lib/request/matrix.h"
#include "lib/request/variant_warnings.h"
#include "lib/run/run.h"

/* Zeroed, it may be freed. */
struct variants {
	struct options *options;     /* of the variant in hand; the caller's own structure */
	struct options command_line; /* the same before any request has added to it */
	struct matrix matrix;
	struct holds holds;
	struct variant_warnings seen;
	int status; /* the first exit status that was not 0 */

	/* Of the variant in hand. The last run stays open, so that the output can close first. */
	struct request request;
	struct warnings warnings;
	struct run *run;
};

/* Reads the request. @options gains the run keys of the first variant, or of the bad one. */
struct error *variants_read(struct variants *variants, struct options *options);

/*
 * These two make each run in turn. Without a matrix they return the run's error. With one, they
 * report each error as it comes and keep its status in ->status.
 */
struct error *variants_capture(struct variants *variants, struct output *output);
struct error *variants_explain(struct variants *variants, struct output *output);

/* The line of "perf2json explain" for an error of variants_read(). */
void variants_explain_failure(struct variants *variants, struct output *output,
			      const struct error *err);

/* Closes the events, which is slow. */
void variants_free(struct variants *variants);
