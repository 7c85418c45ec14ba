/* The default format: one JSON line for each record. */
#include "lib/output/json/sample.h"
#include "lib/output/sink.h"
#include "lib/record/header_names.h"
#include "lib/record/sample_fields.h"

/* Openings are copied in blocks of this size, since a fixed size needs no call to memcpy(). */
#define OPENING_BLOCK 128

/*
 * An opening is the start of a sample's line, up to the brace after "sample". Each source caches
 * one for each CPU mode, since user and kernel samples alternate.
 */
struct openings {
	struct opening {
		struct buffer text;
		const char *event;
		u16 misc;
	} by_mode[4];
};

struct json_sink {
	struct stage sink;
	struct rows *rows;
	struct openings *openings; /* by source */
	size_t opening_count;
	struct buffer labels; /* "tags" and "variant", which end every line */
	struct values values;
};

static void write_header(struct buffer *w, const struct record *rec)
{
	struct name_room room;

	buffer_literal(w, "{\"type\":");
	jsonw_string(w, record_type_name(rec, &room));
	jsonw_key(w, "misc");
	jsonw_string(w, record_mode_name(rec, &room));
	if (record_flags(rec)) {
		buffer_literal(w, "\"misc_flags\":[");
		for (u32 flags = record_flags(rec); flags; flags &= flags - 1)
			jsonw_string(w, record_flag_name(rec, flags, &room));
		jsonw_close(w, ']');
	}
	if (rec->event) {
		jsonw_key(w, "event");
		jsonw_string(w, rec->event);
	}
}

static inline void end_line(struct json_sink *json, const char *error)
{
	struct buffer *w = &json->sink.output->w;

	if (unlikely(error)) {
		jsonw_key(w, "error");
		jsonw_string(w, error);
	}
	if (buffer_size(&json->labels))
		buffer_add(w, json->labels.start, buffer_size(&json->labels));
	jsonw_end_line(w);
	output_line_done(json->sink.output);
}

static NOINLINE void write_other(struct json_sink *json, const struct record *rec)
{
	struct buffer *w = &json->sink.output->w;

	write_header(w, rec);
	if (rec->synthetic)
		buffer_literal(w, "\"synthetic\":true,");
	json_write_member(w, rec->members, &json->sink.style);
	json->values.count = 0;
	sample_describe(rec, "sample", rec->shown, &json->values);
	json_write_members(w, &json->values, &json->sink.style);
	end_line(json, rec->error);
}

static inline const struct buffer *opening_of(struct json_sink *json, const struct record *rec)
{
	while (unlikely(json->opening_count <= rec->source->index))
		(void)MEM_PUSH(json->openings, json->opening_count);

	struct openings *all = &json->openings[rec->source->index];
	struct opening *opening = &all->by_mode[rec->misc % ARRAY_SIZE(all->by_mode)];

	if (unlikely(opening->misc != rec->misc || opening->event != rec->event ||
		     !opening->text.start)) {
		opening->event = rec->event;
		opening->misc = rec->misc;
		buffer_clear(&opening->text);
		write_header(&opening->text, rec);
		buffer_literal(&opening->text, "\"sample\":{");
		buffer_reserve(&opening->text, OPENING_BLOCK);
	}
	return &opening->text;
}

static void json_record(struct stage *sink, struct record *rec)
{
	struct json_sink *json = (struct json_sink *)sink;
	struct buffer *w = &sink->output->w;

	if (unlikely(rec->type != PERF_RECORD_SAMPLE || !rec->source)) {
		write_other(json, rec);
		return;
	}

	const struct buffer *opening = opening_of(json, rec);
	size_t size = buffer_size(opening);
	char *p = buffer_reserve(w, size + OPENING_BLOCK);

	for (size_t at = 0; at < size; at += OPENING_BLOCK)
		memcpy(p + at, opening->start + at, OPENING_BLOCK);
	w->pos = p + size;
	rows_write(json->rows, rec, &sink->style, w);
	if (!rec->members && !rec->error && !buffer_size(&json->labels)) {
		w->pos = put_literal(put_close(buffer_reserve(w, 3), '}') - 1, "}\n");
		output_line_done(sink->output);
		return;
	}
	jsonw_close(w, '}');
	if (rec->members)
		json_write_member(w, rec->members, &sink->style);
	end_line(json, rec->error);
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

	for (size_t i = 0; i < json->opening_count; i++)
		for (size_t mode = 0; mode < ARRAY_SIZE(json->openings->by_mode); mode++)
			buffer_free(&json->openings[i].by_mode[mode].text);
	free(json->openings);
	json_sample_rows_free(json->rows);
	buffer_free(&json->labels);
	values_free(&json->values);
	free(json);
}

struct stage *json_sink_new(const struct stage *base)
{
	static const struct stage_ops ops = { .record = json_record,
					      .note = json_note,
					      .free = json_free };
	struct json_sink *json = mem_alloc(sizeof(*json));

	json->sink = *base;
	json->sink.ops = &ops;
	json->rows = json_sample_rows_new(&json->sink.style);
	sink_describe_labels(base, &json->values);
	json_write_members(&json->labels, &json->values, &base->style);
	return &json->sink;
}
