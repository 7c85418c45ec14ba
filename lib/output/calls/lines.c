/* The lines of `perf2json trace`, in JSON or as strace would write them. */
#include "lib/output/calls/text.h"
#include "lib/output/console.h"
#include "lib/output/sink.h"
#include "lib/record/sample_fields.h"

/* The sample's fields that follow the keys of the call. */
#define LAST_FIELDS (SAMPLE_FRAMES | SAMPLE_UNPAIRED | SAMPLE_UNFINISHED | SAMPLE_CONTEXT)

struct call_lines {
	struct stage stage;
	struct textw tw;
	struct values values, labels;
	const struct sample_field *comm;
};

static void write_json(struct call_lines *lines, const struct record *rec)
{
	const struct json_style *style = &lines->stage.style;
	struct buffer *w = &lines->stage.output->w;
	struct values *values = &lines->values;

	values->count = 0;
	values_number(values, "time", VALUE_TIME, rec->sample.time);
	values_number(values, "pid", VALUE_SIGNED, rec->sample.pid);
	values_number(values, "tid", VALUE_SIGNED, rec->sample.tid);
	sample_field_describe(lines->comm, rec, values);
	jsonw_open(w, '{');
	json_write_members(w, values, style);
	value_for_each(member, rec->members)
		json_write_member(w, member, style);
	if (value_member(rec->members, "syscall"))
		json_write_member(
			w,
			&(struct value){ rec->shown & SAMPLE_DURATION ? VALUE_U64 : VALUE_NULL,
					 .key = "duration", .number = rec->sample.duration },
			style);
	if (rec->shown & LAST_FIELDS) {
		values->count = 0;
		sample_describe(rec, NULL, LAST_FIELDS, values);
		value_for_each(member, values->items)
			json_write_member(w, member, style);
	}
	value_for_each(label, lines->labels.items)
		json_write_member(w, label, style);
	jsonw_end_line(w);
}

static void call_lines_record(struct stage *stage, struct record *rec)
{
	struct call_lines *lines = (struct call_lines *)stage;

	if (rec->type != PERF_RECORD_SAMPLE || rec->error) {
		stage_pass(stage, rec);
		return;
	}
	if (stage->options->text)
		text_write_call(&lines->tw, rec, lines->labels.items, stage->style.origin);
	else
		write_json(lines, rec);
	output_line_done(stage->output);
}

static void call_lines_free(struct stage *stage)
{
	struct call_lines *lines = (struct call_lines *)stage;

	values_free(&lines->values);
	values_free(&lines->labels);
	free(lines);
}

struct stage *call_lines_new(struct stage *next)
{
	static const struct stage_ops ops = { .record = call_lines_record,
					      .free = call_lines_free };
	struct call_lines *lines = mem_alloc(sizeof(*lines));

	lines->stage = stage_before(next, &ops);
	lines->stage.needs = SAMPLE_COMM | (next->options->callchain ? SAMPLE_FRAMES : 0);
	lines->tw = (struct textw){ &next->output->w, console_wants_colour(next->output->fd) };
	lines->comm = sample_field_find("comm");
	values_open(&lines->labels, NULL, VALUE_OBJECT);
	sink_describe_labels(next, &lines->labels);
	values_close(&lines->labels, 0);
	return &lines->stage;
}
