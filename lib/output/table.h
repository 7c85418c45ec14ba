/* Rows of named cells, as flat JSON objects, as CSV, or as columns of text under a header. */
#pragma once

#include "lib/output/sink.h"
#include "lib/output/textw.h"

struct table_column {
	char *key;
	const char *hex_key; /* may be null */
	struct buffer json_key;
	size_t width;	/* in text */
	bool is_number; /* so it is aligned to the right */
};

struct table {
	const struct sink *sink; /* for the format, the output and the style */
	struct table_column *columns;
	size_t count;
	struct values labels; /* the tags and the variant, as one object */
	struct buffer ending; /* of every row: those labels, in the table's format */
	struct buffer cell;
	bool has_header, in_colour;
};

void table_init(struct table *table, const struct sink *sink);
void table_add_column(struct table *table, const char *key, const char *hex_key);

/* Call after the columns are added, and before the first row. */
void table_begin(struct table *table, const struct run_info *run);

/* Widens the text columns for a row that is still to come. */
void table_measure(struct table *table, const struct value *const *cells);

/* Writes a row, with a cell for each column. The caller marks its end in the output. */
void table_write(struct table *table, const struct value *const *cells);

void table_free(struct table *table);

/* For table.c: each format's part. */
void csv_begin(struct table *table, bool with_header);
void csv_write_row(struct table *table, const struct value *const *cells);
void text_table_write_row(struct table *table, const struct value *const *cells);
