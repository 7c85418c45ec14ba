/* The default format: one JSON line for each record. */
#include "lib/output/json/sample.h"
#include "lib/output/sink.h"
#include "lib/record/sample_fields.h"

struct json_sink {
	struct stage sink;
	struct rows *rows;
	struct buffer labels; /* "tags" and "variant", which end every line */
	struct values values;
};

static inline void add_labels_and_newline(const struct json_sink *json, struct buffer *w)
{
	if (buffer_size(&json->labels))
		buffer_add(w, json->labels.start, buffer_size(&json->labels));
	jsonw_end_line(w);
}

static inline void end_line(struct json_sink *json, const char *error)
{
	struct buffer *w = &json->sink.output->w;

	if (unlikely(error)) {
		jsonw_key(w, "error");
		jsonw_string(w, error);
	}
	add_labels_and_newline(json, w);
	output_line_done(json->sink.output);
}

static void write_sample_object(struct json_sink *json, const struct record *rec)
{
	json->values.count = 0;
	sample_describe(rec, "sample", rec->shown, &json->values);
	json_write_members(&json->sink.output->w, &json->values, &json->sink.style);
}

static NOINLINE void write_other(struct json_sink *json, const struct record *rec)
{
	struct buffer *w = &json->sink.output->w;

	json_write_header(w, rec);
	if (rec->synthetic)
		buffer_literal(w, "\"synthetic\":true,");
	json_write_member(w, rec->members, &json->sink.style);
	write_sample_object(json, rec);
	end_line(json, rec->error);
}

static NOINLINE void write_without_row(struct json_sink *json, const struct record *rec)
{
	struct buffer *w = &json->sink.output->w;

	json_write_header(w, rec);
	write_sample_object(json, rec);
	if (rec->members)
		json_write_member(w, rec->members, &json->sink.style);
	end_line(json, rec->error);
}

static void json_record(struct stage *sink, struct record *rec)
{
	struct json_sink *json = (struct json_sink *)sink;
	struct buffer *w = &sink->output->w;

	if (unlikely(rec->type != PERF_RECORD_SAMPLE || !rec->source)) {
		write_other(json, rec);
		return;
	}
	if (unlikely(!rows_write(json->rows, rec, w))) {
		write_without_row(json, rec);
		return;
	}
	jsonw_close(w, '}');
	if (unlikely(rec->members))
		json_write_member(w, rec->members, &sink->style);
	end_line(json, rec->error);
}

static size_t json_repeat(struct stage *sink, const struct order_span *span)
{
	return rows_repeat(((struct json_sink *)sink)->rows, span, sink->output);
}

static void json_note(struct stage *sink, const struct note *note)
{
	struct buffer *w = &sink->output->w;

	buffer_printf(w, "{\"type\":\"PERF2JSON_%s\",", note->type);
	if (note->event) {
		jsonw_key(w, "event");
		jsonw_string(w, note->event);
	}
	jsonw_key(w, "record");
	json_write_value(w, note->members, &sink->style);
	buffer_literal(w, "\"sample\":{},");
	end_line((struct json_sink *)sink, NULL);
}

static void json_free(struct stage *sink)
{
	struct json_sink *json = (struct json_sink *)sink;

	json_sample_rows_free(json->rows);
	buffer_free(&json->labels);
	values_free(&json->values);
	free(json);
}

struct stage *json_sink_new(const struct stage *base)
{
	static const struct stage_ops ops = {
		.record = json_record, .repeat = json_repeat, .note = json_note, .free = json_free
	};
	struct json_sink *json = mem_alloc(sizeof(*json));

	json->sink = *base;
	json->sink.ops = &ops;
	json->rows = json_sample_rows_new(&json->sink.style);
	sink_describe_labels(base, &json->values);
	json_write_members(&json->labels, &json->values, &base->style);
	buffer_literal(&json->rows->ending, "},");
	add_labels_and_newline(json, &json->rows->ending);
	return &json->sink;
}
