#include "lib/output/table/table.h"

#include "lib/output/console.h"

void table_init(struct table *table, const struct stage *sink)
{
	*table = (struct table){ .sink = sink,
				 .format = sink->options->format,
				 .in_colour = console_wants_colour(sink->output->fd) };
	values_open(&table->labels, NULL, VALUE_OBJECT);
	sink_describe_labels(sink, &table->labels);
	values_close(&table->labels, 0);
}

void table_add_column(struct table *table, const char *key, const char *hex_key)
{
	struct table_column *column = MEM_PUSH(table->columns, table->count);

	column->key = mem_strdup(key);
	column->hex_key = hex_key;
	if (table->format != FORMAT_JSON)
		return;
	if (table->count == 1)
		jsonw_open(&column->prefix, '{');
	jsonw_name(&column->prefix, key);
}

struct error *table_check(struct table *table)
{
	return table->format == FORMAT_CSV ? csv_check(table) : NULL;
}

void table_begin(struct table *table)
{
	if (table->format == FORMAT_CSV) {
		csv_begin(table);
	} else if (table->format == FORMAT_JSON) {
		value_for_each(label, table->labels.items)
			json_write_member(&table->ending, label, &table->sink->style);
	}
}

static void write_json_cell(const struct table_column *column, const struct value *cell,
			    struct buffer *w, const struct json_style *style)
{
	buffer_add(w, column->prefix.start, buffer_size(&column->prefix));
	if (cell->kind != VALUE_TEXT)
		json_write_value(w, cell, style);
	else if (jsonw_bytes_as_string(w, cell->bytes))
		return;
	if (column->hex_key && value_needs_hex(cell)) {
		jsonw_name(w, column->hex_key);
		json_write_hex(w, cell);
	}
}

void table_write_cell(struct table *table, size_t column, const struct value *cell,
		      struct buffer *w)
{
	const struct json_style style = table_style(table);

	if (table->format == FORMAT_JSON)
		write_json_cell(&table->columns[column], cell, w, &style);
	else if (table_writes_as_json(table, cell))
		json_write_value(w, cell, &style);
	else
		csv_write_cell(table, w, cell);
}

void table_write(struct table *table, const struct value *const *cells)
{
	if (table->format == FORMAT_TEXT) {
		text_table_write_row(table, cells);
		return;
	}
	for (size_t i = 0; i < table->count; i++)
		table_write_cell(table, i, cells[i], &table->sink->output->w);
	table_end_row(table, &table->sink->output->w);
}

void table_free(struct table *table)
{
	for (size_t i = 0; i < table->count; i++) {
		free(table->columns[i].key);
		buffer_free(&table->columns[i].prefix);
	}
	free(table->columns);
	values_free(&table->labels);
	buffer_free(&table->ending);
	buffer_free(&table->cell);
	free(table->header);
}
