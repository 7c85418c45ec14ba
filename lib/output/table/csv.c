/* A table as CSV, quoted as in RFC 4180. Each cell is written with a comma after it. */
#include "lib/base/utf8.h"
#include "lib/output/table/table.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Read this much beyond the expected header, so that an error can quote a longer one. */
#define HEADER_SLACK 256

static bool needs_quotes(struct bytes text)
{
	for (size_t i = 0; i < text.size; i++)
		if (text.data[i] == ',' || text.data[i] == '"' || text.data[i] < ' ' ||
		    text.data[i] == ';')
			return true;
	return !text.size; /* an unquoted empty cell means null */
}

/* Whether a spreadsheet would run @text as a formula. */
static bool looks_like_formula(struct bytes text)
{
	return text.size && text.data[0] && strchr("=+-@\t\r", text.data[0]);
}

/* A byte that is not UTF-8 becomes U+FFFD, as in JSON. Only a terminal has controls escaped. */
static void write_text(struct buffer *w, struct bytes text, bool for_terminal)
{
	char *p = buffer_reserve(w, UTF8_ESCAPE_SIZE * text.size + sizeof("'',,"));
	bool quoted = needs_quotes(text);

	p = quoted ? put_literal(p, "\"") : p;
	p = looks_like_formula(text) ? put_literal(p, "'") : p;
	for (size_t i = 0, length; i < text.size; i += length ?: 1) {
		u32 code = text.data[i];

		length = code < 0x80 ? 1 : utf8_read(text.data + i, text.size - i, &code);
		if (code == '"')
			p = put_literal(p, "\"\"");
		else if (!length)
			p = put_literal(p, UTF8_REPLACEMENT);
		else if (for_terminal)
			p = utf8_put_printable(p, (struct bytes){ text.data + i, length });
		else if (length == 1)
			*p++ = (char)code;
		else
			p = put_raw(p, text.data + i, length);
	}
	w->pos = quoted ? put_literal(p, "\",") : put_literal(p, ",");
}

/*
 * A cell that is not a text or null is written as its JSON, with CSV's quotes in place of JSON's.
 */
void csv_write_cell(struct table *table, struct buffer *w, const struct value *cell)
{
	const struct json_style style = table_style(table);
	bool for_terminal = table->sink->output->is_terminal;

	if (cell->kind == VALUE_TEXT || cell->kind == VALUE_NULL) {
		if (cell->kind == VALUE_TEXT)
			write_text(w, cell->bytes, for_terminal);
		else if (table->has_one_cell)
			buffer_literal(w, "\"\","); /* readers skip a blank line */
		else
			buffer_literal(w, ",");
		return;
	}
	buffer_clear(&table->cell);
	json_write_value(&table->cell, cell, &style);

	struct bytes json = { (const u8 *)table->cell.start, buffer_size(&table->cell) - 1 };

	if (json.data[0] == '"')
		write_text(w, (struct bytes){ json.data + 1, json.size - 2 }, for_terminal);
	else if (json.data[0] == '[' || json.data[0] == '{')
		write_text(w, json, for_terminal);
	else
		buffer_add(w, json.data, json.size + 1);
}

/* Each tag has a column. The variant has only one, since its keys may differ between runs. */
static void add_labels(struct table *table, struct buffer *header)
{
	const struct value *tags = value_member(table->labels.items, "tags");
	const struct value *variant = value_member(table->labels.items, "variant");

	if (tags) {
		value_for_each(tag, tags) {
			AUTO_FREE char *key = mem_printf("tags.%s", tag->key);

			write_text(header, bytes_of(key), table->sink->output->is_terminal);
			csv_write_cell(table, &table->ending, tag);
		}
	}
	if (variant) {
		buffer_literal(header, "variant,");
		csv_write_cell(table, &table->ending, variant);
	}
}

/* Whether @text starts with the line @header, even after a spreadsheet has saved it again. */
static bool starts_with_header(const char *text, const char *header)
{
	if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		text += strlen(BYTE_ORDER_MARK);
	return !strncmp(text, header, strlen(header)) && strchr("\r\n", text[strlen(header)]);
}

struct error *csv_check(struct table *table)
{
	const struct output *output = table->sink->output;
	AUTO_BUFFER struct buffer line = { 0 };

	for (size_t i = 0; i < table->count; i++)
		write_text(&line, bytes_of(table->columns[i].key), output->is_terminal);
	add_labels(table, &line);
	line.pos -= !!line.start; /* the last comma */
	table->header = buffer_take_string(&line);
	table->has_one_cell = table->count == 1 && !table->ending.start;

	AUTO_FREE char *earlier =
		output->header ? mem_strdup(output->header)
			       : output_read_start(output, strlen(table->header) + HEADER_SLACK);

	table->has_header = earlier;
	if (!earlier || !*earlier || starts_with_header(earlier, table->header))
		return NULL;
	return error_hint(error_new(ERROR_REQUEST,
				    "the output already has the header \"%.*s\", and these rows "
				    "have the columns \"%s\"",
				    (int)strcspn(earlier, "\r\n"), earlier, table->header),
			  "name the same fields and tags, write to another file, or use json");
}

void csv_begin(struct table *table)
{
	struct output *output = table->sink->output;

	if (!output->header)
		output->header = mem_strdup(table->header);
	if (table->has_header)
		return;
	buffer_printf(&output->w, "%s\n", table->header);
	output_flush(output);
}

/* CSV has only rows, so loss is reported on stderr. A sample gets here if it has an error. */
static void csv_record(struct stage *sink, struct record *rec)
{
	stage_leave_out(sink, rec, LEFT_OUT_UNDECODABLE);
}

static void csv_free(struct stage *sink)
{
	free(sink);
}

struct stage *csv_sink_new(const struct stage *base)
{
	static const struct stage_ops ops = { .record = csv_record, .free = csv_free };
	struct stage *sink = mem_dup(base, sizeof(*base));

	sink->ops = &ops;
	return sink;
}
