/*
 * The fast way to print samples. A row prints a line, or its cells under --fields. It is compiled
 * at the first sample that needs it, and then serves every sample with the same source, event name,
 * misc and shown fields.
 *
 * Integers and fixed texts, which make up most of a line, come from stencils (stencil.h) and need
 * no bounds check, since the decoder has made it. Anything else is printed by a call.
 */
#pragma once

#include "lib/json/json_value.h"
#include "lib/output/output.h"
#include "lib/record/sample_fields.h"
#include "lib/stream/order.h"

struct row;

/* Adds to @row, with row_add_*(), the parts of a line for samples like @rec. */
typedef void row_compiler(void *context, struct row *row, const struct record *rec);

/* Prints a part of @rec that no stencil can. @context and @what are from row_add_call(). */
typedef void row_printer(void *context, const void *what, const struct record *rec,
			 struct buffer *w);

/* The rows of one sink. Set the members before ->by_source, and zero the others. */
struct rows {
	row_compiler *compile;
	void *context;			/* passed to ->compile */
	const struct json_style *style; /* must not change after the first sample */

	/* For rows_repeat(): the end of a line, which replaces the row's last comma. */
	struct buffer ending;

	struct row **by_source; /* a list of rows for each source */
	size_t source_count;
	size_t count, misses; /* the rows, and the samples that found no room for one */
	struct values values; /* scratch */
};

/* Prints the sample @rec, which has a source. Returns false instead if no row is left. */
bool rows_write(struct rows *rows, const struct record *rec, struct buffer *w);

/* chain_repeat() for a sink that has set ->ending. Unlike rows_write(), it prints whole lines. */
size_t rows_repeat(struct rows *rows, const struct order_span *span, struct output *output);

void rows_free(struct rows *rows);

/* In the functions below, @key is the text to print before the value, such as "pid": or nothing. */

/* These two add nothing and return false if @field is not one integer. */
bool row_add_sample_number(struct row *row, struct bytes key, const struct sample_field *field);
bool row_add_payload_number(struct row *row, struct bytes key, const struct trace_field *field);

/* The whole payload as a JSON object. Adds nothing and returns false if the payload is a misfit. */
bool row_add_payload(struct row *row, struct bytes key);

void row_add_text(struct row *row, struct bytes text);
void row_add_call(struct row *row, row_printer *print, void *context, const void *what);
