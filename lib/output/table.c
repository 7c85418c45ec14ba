#include "lib/output/table.h"

#include "lib/output/console.h"

void table_init(struct table *table, const struct sink *sink)
{
	*table =
		(struct table){ .sink = sink, .in_colour = console_wants_colour(sink->output->fd) };
	values_open(&table->labels, NULL, VALUE_OBJECT);
	sink_describe_labels(sink, &table->labels);
	values_close(&table->labels, 0);
}

void table_add_column(struct table *table, const char *key, const char *hex_key)
{
	struct table_column *column = MEM_PUSH(table->columns, table->count);

	column->key = mem_strdup(key);
	column->hex_key = hex_key;
	jsonw_name(&column->json_key, key);
}

void table_begin(struct table *table, const struct run_info *run)
{
	if (table->sink->options->format == FORMAT_CSV) {
		csv_begin(table, !run->continues);
	} else if (table->sink->options->format == FORMAT_JSON) {
		value_for_each(label, table->labels.items)
			json_write_member(&table->ending, label, &table->sink->style);
	}
}

static NOINLINE void write_json_cell(const struct table_column *column, const struct value *cell,
				     struct buffer *w, const struct json_style *style)
{
	if (cell->kind != VALUE_TEXT)
		json_write_value(w, cell, style);
	else if (jsonw_bytes_as_string(w, cell->bytes))
		return;
	if (column->hex_key && value_needs_hex(cell)) {
		jsonw_name(w, column->hex_key);
		json_write_hex(w, cell);
	}
}

static void write_json_row(struct table *table, const struct value *const *cells)
{
	const struct json_style *style = &table->sink->style;
	struct buffer *w = &table->sink->output->w;

	jsonw_open(w, '{');
	for (size_t i = 0; i < table->count; i++) {
		const struct table_column *column = &table->columns[i];
		size_t key_size = buffer_size(&column->json_key);

		w->pos = put_raw(buffer_reserve(w, key_size + PUT_NUMBER_MAX),
				 column->json_key.start, key_size);
		if (value_is_integer(cells[i]))
			w->pos = put_integer(w->pos, cells[i]->kind, cells[i]->number, style);
		else
			write_json_cell(column, cells[i], w, style);
	}
	if (table->ending.start)
		buffer_add(w, table->ending.start, buffer_size(&table->ending));
	jsonw_end_line(w);
}

void table_write(struct table *table, const struct value *const *cells)
{
	if (table->sink->options->format == FORMAT_JSON)
		write_json_row(table, cells);
	else if (table->sink->options->format == FORMAT_CSV)
		csv_write_row(table, cells);
	else
		text_table_write_row(table, cells);
}

void table_free(struct table *table)
{
	for (size_t i = 0; i < table->count; i++) {
		free(table->columns[i].key);
		buffer_free(&table->columns[i].json_key);
	}
	free(table->columns);
	values_free(&table->labels);
	buffer_free(&table->ending);
	buffer_free(&table->cell);
}
