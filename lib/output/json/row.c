#include "lib/output/json/row.h"

#include <assert.h>

#include "lib/output/json/number_op.h"
#include "lib/trace/payload.h"

#define COMMON_TEXT_MAX 128

enum op_kind {
	OP_PAYLOAD_NUMBER,
	OP_SAMPLE_NUMBER, /* or a fixed text */
	OP_COMMON_FIELDS,
	OP_CLOSE_OBJECT,
	OP_PAYLOAD_FIELD, /* the value of a field that is not one integer */
	OP_CALL,
	OP_END,
};

/*
 * A payload starts with 8 bytes of common_* fields, and a system call's goes on with 4 bytes of
 * __syscall_nr. They seldom change between samples, so their text is cached as a whole.
 */
struct common_fields {
	size_t op_count; /* the ops after OP_COMMON_FIELDS that print ->text */
	bool has_syscall_nr;
	u64 word; /* the bytes that ->text was made from */
	u32 syscall_nr;
	size_t size; /* of ->text; 0 if nothing is cached */
	char text[COMMON_TEXT_MAX];
};

struct op {
	enum op_kind kind;
	union {
		struct number_op number;
		struct common_fields common;
		const struct trace_field *field;
		struct {
			row_printer *print;
			const void *what;
		} call;
	};
};

struct row {
	/* A sample must agree with these three to be printed by this row. */
	u64 shown;
	const char *event;
	bool payload_fits;

	const struct trace_format *format; /* null unless the payload fits */
	struct op *ops;
	size_t count;
	size_t room;	  /* the output that all ops but the calls may overwrite */
	struct row *next; /* for the same source */
};

static struct op *add_op(struct row *row, enum op_kind kind)
{
	struct op *op = MEM_PUSH(row->ops, row->count);

	op->kind = kind;
	return op;
}

bool row_add_sample_number(struct row *row, struct bytes key, const struct sample_field *field)
{
	struct number_op number;

	if (!number_op_of_sample(&number, key, field))
		return false;
	add_op(row, OP_SAMPLE_NUMBER)->number = number;
	return true;
}

bool row_add_payload_number(struct row *row, struct bytes key, const struct trace_field *field)
{
	struct number_op number;

	if (!row->format || !number_op_of_payload(&number, key, row->format, field))
		return false;
	add_op(row, OP_PAYLOAD_NUMBER)->number = number;
	return true;
}

void row_add_text(struct row *row, struct bytes text)
{
	for (size_t at = 0; at < text.size; at += NUMBER_OP_ROOM)
		number_op_of_text(
			&add_op(row, OP_SAMPLE_NUMBER)->number,
			(struct bytes){ text.data + at, min_u64(text.size - at, NUMBER_OP_ROOM) });
}

void row_add_call(struct row *row, row_printer *print, const void *what)
{
	struct op *op = add_op(row, OP_CALL);

	op->call.print = print;
	op->call.what = what;
}

/* Returns whether @field became a number op. */
static bool add_payload_field(struct row *row, const struct trace_field *field)
{
	AUTO_BUFFER struct buffer key = { 0 };

	jsonw_name(&key, field->name);
	if (row_add_payload_number(row, buffer_view(&key), field))
		return true;
	row_add_text(row, buffer_view(&key));
	add_op(row, OP_PAYLOAD_FIELD)->field = field;
	return false;
}

bool row_add_payload(struct row *row, struct bytes key)
{
	AUTO_BUFFER struct buffer opening = { 0 };
	const size_t first = row->count;
	struct common_fields common = { 0 };

	if (!row->format)
		return false;
	buffer_add(&opening, key.data, key.size);
	jsonw_open(&opening, '{');
	add_op(row, OP_COMMON_FIELDS);
	row_add_text(row, buffer_view(&opening));
	for (size_t i = 0, cached = 0; i < row->format->field_count; i++) {
		const struct trace_field *field = &row->format->fields[i];
		bool is_syscall_nr =
			i && field->is_common && field->offset == 8 && field->size == 4;

		if (add_payload_field(row, field) && cached == i &&
		    (is_syscall_nr || !row->ops[row->count - 1].number.offset)) {
			cached++;
			common.op_count = row->count - first - 1;
			common.has_syscall_nr |= is_syscall_nr;
		}
	}
	row->ops[first].common = common;
	add_op(row, OP_CLOSE_OBJECT);
	return true;
}

static NOINLINE struct row *compile(struct rows *rows, const struct record *rec)
{
	struct row *row = mem_alloc(sizeof(*row));

	assert(rec->type == PERF_RECORD_SAMPLE);
	assert(rec->source->format || !rec->payload_fits);
	while (rows->source_count <= rec->source->index)
		(void)MEM_PUSH(rows->by_source, rows->source_count);
	*row = (struct row){ rec->shown, rec->event, rec->payload_fits,
			     rec->payload_fits ? rec->source->format : NULL,
			     .next = rows->by_source[rec->source->index] };
	rows->compile(rows->context, row, rec);
	row->room = row->count * NUMBER_OP_ROOM + COMMON_TEXT_MAX;
	add_op(row, OP_END);
	return rows->by_source[rec->source->index] = row;
}

static inline struct row *row_for(struct rows *rows, const struct record *rec)
{
	size_t index = rec->source->index;

	for (struct row *row = index < rows->source_count ? rows->by_source[index] : NULL; row;
	     row = row->next)
		if (row->shown == rec->shown && row->event == rec->event &&
		    row->payload_fits == rec->payload_fits)
			return row;
	return compile(rows, rec);
}

static inline u32 syscall_nr_in(const struct common_fields *common, const u8 *payload)
{
	return common->has_syscall_nr ? load_u32(payload + 8) : 0;
}

/* Runs the ops that @op stands for, and caches their text. */
static NOINLINE char *put_new_common_fields(char *start, struct op *op, const u8 *payload,
					    const struct json_style *style)
{
	struct common_fields *common = &op->common;
	char *p = start;

	if (!common->op_count)
		return p;
	for (size_t i = 1; i <= common->op_count; i++)
		p = put_number_op(p, &op[i].number, payload, style);
	common->word = load_u64(payload);
	common->syscall_nr = syscall_nr_in(common, payload);
	common->size = p - start <= COMMON_TEXT_MAX ? p - start : 0;
	memcpy(common->text, start, COMMON_TEXT_MAX);
	return p;
}

static inline char *put_common_fields(char *p, struct op *op, const u8 *payload,
				      const struct json_style *style)
{
	const struct common_fields *common = &op->common;

	if (!common->size || common->word != load_u64(payload) ||
	    common->syscall_nr != syscall_nr_in(common, payload))
		return put_new_common_fields(p, op, payload, style);
	return (char *)memcpy(p, common->text, COMMON_TEXT_MAX) + common->size;
}

static void write_fixed_array(const struct trace_field *field, const u8 *payload,
			      const struct json_style *style, struct buffer *w)
{
	const enum value_kind kind = payload_number_kind(field);
	const size_t count = field->size / field->width;
	char *p = put_literal(buffer_reserve(w, (count + 1) * PUT_NUMBER_MAX), "[");

	for (size_t i = 0; i < count; i++)
		p = put_integer(p, kind,
				field_load(field, payload + field->offset + i * field->width),
				style);
	w->pos = put_close(p, ']');
}

static NOINLINE void write_payload_field(struct rows *rows, const struct trace_field *field,
					 struct bytes payload, const struct json_style *style,
					 struct buffer *w)
{
	if (field->kind == FIELD_NUMBERS && field->place == FIELD_FIXED) {
		write_fixed_array(field, payload.data, style, w);
		return;
	}
	rows->values.count = 0;
	payload_describe_field(field, payload, &rows->values);
	assert(rows->values.count); /* the decoder found that every field fits */
	rows->values.items->key = NULL;
	json_write_member(w, rows->values.items, style);
}

void rows_write(struct rows *rows, const struct record *rec, const struct json_style *style,
		struct buffer *w)
{
	const struct row *row = row_for(rows, rec);
	char *p = buffer_reserve(w, row->room);

	for (struct op *op = row->ops;; op++) {
		if (op->kind == OP_PAYLOAD_NUMBER) {
			p = put_number_op(p, &op->number, rec->sample.raw.data, style);
		} else if (op->kind == OP_SAMPLE_NUMBER) {
			p = put_number_op(p, &op->number, &rec->sample, style);
		} else if (op->kind == OP_END) {
			break;
		} else if (op->kind == OP_COMMON_FIELDS) {
			p = put_common_fields(p, op, rec->sample.raw.data, style);
			op += op->common.op_count;
		} else if (op->kind == OP_CLOSE_OBJECT) {
			p = put_close(p, '}');
		} else {
			w->pos = p;
			if (op->kind == OP_CALL)
				op->call.print(rows->context, op->call.what, rec, w);
			else
				write_payload_field(rows, op->field, rec->sample.raw, style, w);
			p = buffer_reserve(w, row->room);
		}
	}
	w->pos = p;
}

void rows_free(struct rows *rows)
{
	for (size_t i = 0; i < rows->source_count; i++) {
		for (struct row *row = rows->by_source[i], *next; row; row = next) {
			next = row->next;
			free(row->ops);
			free(row);
		}
	}
	free(rows->by_source);
	values_free(&rows->values);
}
