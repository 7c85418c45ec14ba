/*
 * The runs that one request asks for: one for each variant of its matrix, or a single run if it has
 * no matrix. All variants are read before the first one runs, so that a bad variant is refused
 * before any output. Each is read again when its turn comes, so that memory does not grow with
 * their number.
 */
#pragma once

#include "lib/request/matrix.h"
#include "lib/request/variant_warnings.h"
#include "lib/run/run.h"

/* A zeroed struct variants may be passed to variants_free(). */
struct variants {
	struct options *options;     /* of the current variant; the caller's own structure */
	struct options command_line; /* the options before any request has added to them */
	struct matrix matrix;
	struct run_cache cache;
	struct variant_warnings seen;
	bool told_of_machine;
	int status; /* the first exit status that was not 0 */

	/* Of the current variant. The last run stays open, so that the output can close first. */
	struct request request;
	struct warnings warnings;
	struct run *run;
};

/* Reads the request. @options gains the run keys of the last variant read, even a bad one. */
struct error *variants_read(struct variants *variants, struct options *options);

/*
 * Captures, or explains, each variant in turn. Without a matrix, returns the run's error. With a
 * matrix, reports each error as it comes, and keeps the first exit status in ->status.
 */
struct error *variants_capture(struct variants *variants, struct output *output);
struct error *variants_explain(struct variants *variants, struct output *output);

/* The line of "perf2json explain" for an error of variants_read(). */
void variants_explain_failure(struct variants *variants, struct output *output,
			      const struct error *err);

/* Closes the events, which is slow. */
void variants_free(struct variants *variants);
