/* Rows of named cells, as flat JSON objects, as CSV, or as columns of text under a header. */
#pragma once

#include "lib/output/sink.h"
#include "lib/output/text/textw.h"

struct table_column {
	char *key;
	const char *hex_key;  /* the key for a text's bytes when they are not UTF-8; may be null */
	struct buffer prefix; /* in JSON: the key, after "{" in the first column */
	size_t width;	      /* in characters, for text */
	bool is_number;	      /* in text, numbers are aligned to the right */
};

struct table {
	const struct stage *sink; /* for the output and the style */
	enum output_format format;
	struct table_column *columns;
	size_t count;
	struct values labels; /* the tags and the variant, as one object */
	struct buffer ending; /* ->labels in the table's format, to end each row */
	struct buffer cell;
	char *header; /* in CSV, without its newline */
	bool has_header, in_colour;
	bool has_one_cell; /* a line of CSV has one cell, even counting the labels */
};

void table_init(struct table *table, const struct stage *sink);
void table_add_column(struct table *table, const char *key, const char *hex_key);

/* Call after the columns are added. Refuses to put CSV rows under the header of other columns. */
struct error *table_check(struct table *table);

/* Call after table_check(), and before the first row. */
void table_begin(struct table *table);

/* Widens the text columns for a row that is still to come. */
void table_measure(struct table *table, const struct value *const *cells);

/* Writes a row, with a cell for each column. The caller marks its end in the output. */
void table_write(struct table *table, const struct value *const *cells);

void table_free(struct table *table);

/* Writes one cell of a JSON or CSV row. Call table_end_row() after the last. */
void table_write_cell(struct table *table, size_t column, const struct value *cell,
		      struct buffer *w);

static inline void table_end_row(const struct table *table, struct buffer *w)
{
	if (table->ending.start)
		buffer_add(w, table->ending.start, buffer_size(&table->ending));
	if (table->format == FORMAT_JSON)
		jsonw_end_line(w);
	else
		w->pos[-1] = '\n';
}

/* CSV never quotes a number. */
static inline struct json_style table_style(const struct table *table)
{
	return (struct json_style){ table->format == FORMAT_JSON && table->sink->style.int64_string,
				    table->sink->style.origin };
}

/* Whether @cell is an integer that the table's format prints just as put_integer() does. */
static inline bool table_writes_as_json(const struct table *table, const struct value *cell)
{
	return value_is_integer(cell) && (table->format == FORMAT_JSON || cell->kind <= VALUE_TIME);
}

/* The parts of table.c that are particular to CSV or to text. */
struct error *csv_check(struct table *table);
void csv_begin(struct table *table);
void csv_write_cell(struct table *table, struct buffer *w, const struct value *cell);
void text_table_write_row(struct table *table, const struct value *const *cells);
