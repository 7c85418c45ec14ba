/* A table for people. Rows may come one at a time, so a column widens but never narrows. */
#include "lib/output/table/table.h"
#include "lib/output/text/value.h"

#define GAP 2

/* One very long cell must not push every later row off the screen. */
#define WIDEST_ALIGNED 48

static size_t measure(struct table *table, const struct value *cell)
{
	struct textw trial = { &table->cell };

	buffer_clear(&table->cell);
	text_write_value(&trial, cell, table->sink->style.origin);
	return trial.column;
}

void table_measure(struct table *table, const struct value *const *cells)
{
	for (size_t i = 0; i < table->count; i++) {
		struct table_column *column = &table->columns[i];
		size_t width = measure(table, cells[i]);

		if (!column->width)
			column->width = textw_measure(column->key);
		if (width <= WIDEST_ALIGNED)
			column->width = max_u64(column->width, width);
		if (!table->has_header)
			column->is_number |= value_is_integer(cells[i]) ||
					     cells[i]->kind == VALUE_REAL ||
					     cells[i]->kind == VALUE_NUMERAL;
	}
}

/* Moves to where a cell of @width starts, and returns where the next column does. */
static size_t place(struct textw *tw, const struct table_column *column, size_t start, size_t width)
{
	textw_skip(tw, tw->column > 0 && tw->column >= start);
	textw_move(tw, column->is_number && width < column->width ? start + column->width - width
								  : start);
	return start + column->width + GAP;
}

static void write_header(struct table *table, struct textw *tw)
{
	for (size_t i = 0, start = 0; i < table->count; i++) {
		const struct table_column *column = &table->columns[i];

		start = place(tw, column, start, textw_measure(column->key));
		textw_puts(tw, STYLE_TITLE, column->key);
	}
	textw_end_line(tw);
	table->has_header = true;
}

void text_table_write_row(struct table *table, const struct value *const *cells)
{
	struct textw tw = { &table->sink->output->w, table->in_colour };

	table_measure(table, cells);
	if (!table->has_header)
		write_header(table, &tw);
	for (size_t i = 0, start = 0; i < table->count; i++) {
		const struct table_column *column = &table->columns[i];

		start = place(&tw, column, start, column->is_number ? measure(table, cells[i]) : 0);
		text_write_value(&tw, cells[i], table->sink->style.origin);
	}
	value_for_each(label, table->labels.items)
		text_write_member(&tw, label, 0);
	textw_end_line(&tw);
}
