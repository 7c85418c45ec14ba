/*
 * The view for people: columns for the time, CPU and task, then the event, then key=value. A sample
 * field with no special form here is printed as sample_describe() gives it.
 */
#include "lib/base/utf8.h"
#include "lib/output/console.h"
#include "lib/output/text/dump.h"
#include "lib/output/text/frames.h"
#include "lib/output/text/note.h"
#include "lib/output/text/value.h"
#include "lib/record/header_names.h"
#include "lib/record/sample_fields.h"
#include "lib/trace/field.h"
#include "lib/trace/payload.h"

/* One very long name must not push every line's fields off the screen. */
#define WIDEST_ALIGNED_LABEL 48

#define COLUMN_FIELDS (PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_TID | SAMPLE_COMM)
#define PAYLOAD_FIELDS (PERF_SAMPLE_RAW | SAMPLE_DATA | SAMPLE_NAMES)

enum column {
	COLUMN_TIME,
	COLUMN_CPU,
	COLUMN_COMM,
	COLUMN_TASK,
	COLUMN_COUNT
};

struct text_sink {
	struct stage sink;
	struct textw tw;
	size_t label_width;
	size_t widths[COLUMN_COUNT]; /* 0 until some record has had the column; never shrinks */
	struct values values, labels;
	struct buffer cell;
};

/* Writes @cell aligned to the right. If it is not @present, its place is left blank. */
static void write_cell(struct text_sink *text, enum column column, bool present, struct bytes cell)
{
	static const size_t least[] = {
		[COLUMN_TIME] = 13, [COLUMN_CPU] = 5, [COLUMN_COMM] = 15, [COLUMN_TASK] = 7
	};
	size_t *width = &text->widths[column], length = present ? cell.size : 0;

	/* Only a thread's name can have bytes that do not take one column each. */
	bool is_ascii = column != COLUMN_COMM || utf8_is_plain(cell);
	enum style style = column <= COLUMN_CPU ? STYLE_FAINT : STYLE_PLAIN;

	if (present && !is_ascii) {
		struct textw trial = { &text->cell };

		buffer_clear(&text->cell);
		text_write_bare(&trial, STYLE_PLAIN, cell);
		length = trial.column;
	}
	if (present)
		*width = max_u64(*width, max_u64(length, least[column]));
	textw_skip(&text->tw, *width - length);
	if (length && is_ascii)
		textw_end_ascii(&text->tw,
				put_raw(textw_begin(&text->tw, style, length), cell.data, length));
	else if (length)
		text_write_bare(&text->tw, style, cell);
	textw_skip(&text->tw, *width > 0);
}

static struct bytes up_to(const char *start, const char *end)
{
	return (struct bytes){ (const u8 *)start, end - start };
}

/* Seconds, to the microsecond. */
static char *put_seconds(char *p, struct value time)
{
	u64 ns = value_is_negative(&time) ? -time.number : time.number;
	char digits[8];

	p = put_digits(value_is_negative(&time) ? put_literal(p, "-") : p, ns / NS_PER_SECOND);
	put_eight_digits(digits, ns % NS_PER_SECOND / 1000);
	return put_raw(put_literal(p, "."), digits + 2, 6);
}

static char *put_cpu(char *p, u32 cpu)
{
	p = put_raw(p, "[00", cpu < 10 ? 3 : cpu < 100 ? 2 : 1);
	return put_literal(put_digits(p, cpu), "]");
}

/* The thread, from the sample or else from its payload. */
static bool find_task(struct text_sink *text, const struct record *rec, s32 *task)
{
	const struct trace_field *field;

	if (rec->shown & PERF_SAMPLE_TID) {
		*task = rec->sample.tid;
		return true;
	}
	text->values.count = 0;
	if (rec->shown & PERF_SAMPLE_RAW &&
	    (field = trace_format_field(rec->source->format, "common_pid")))
		payload_describe_field(field, rec->sample.raw, &text->values);
	if (!text->values.count || !value_is_integer(text->values.items))
		return false;
	*task = (s32)text->values.items->number;
	return true;
}

static void write_columns(struct text_sink *text, const struct record *rec)
{
	bool has_time = rec->shown & PERF_SAMPLE_TIME, has_cpu = rec->shown & PERF_SAMPLE_CPU;
	bool has_comm = rec->shown & SAMPLE_COMM;
	struct value time = value_of_time(has_time ? rec->sample.time : 0, text->sink.style.origin);
	char room[PUT_NUMBER_MAX];
	s32 task = 0;
	bool has_task = find_task(text, rec, &task);

	write_cell(text, COLUMN_TIME, has_time, up_to(room, put_seconds(room, time)));
	write_cell(text, COLUMN_CPU, has_cpu,
		   up_to(room, put_cpu(room, has_cpu ? rec->sample.cpu : 0)));
	write_cell(text, COLUMN_COMM, has_comm, bytes_of(has_comm && rec->comm ? rec->comm : "?"));
	write_cell(text, COLUMN_TASK, has_task, up_to(room, put_signed(room, task, false) - 1));
}

static const char *without(const char *prefix, const char *name)
{
	return name + (strncmp(name, prefix, strlen(prefix)) ? 0 : strlen(prefix));
}

/* A sample or a count is labelled with its event's name, and any other record with its type. */
static void write_label(struct text_sink *text, const struct record *rec)
{
	bool by_event =
		rec->event && (rec->type == PERF_RECORD_SAMPLE || rec->type == PERF_RECORD_READ);
	bool is_alarming = rec->type == PERF_RECORD_LOST || rec->type == PERF_RECORD_LOST_SAMPLES ||
			   rec->type == PERF_RECORD_THROTTLE;
	struct textw *tw = &text->tw;
	struct name_room room;

	textw_skip(tw, tw->column > 0);

	size_t start = tw->column;

	if (by_event)
		text_write_bare(tw, STYLE_TITLE, bytes_of(rec->event));
	else
		textw_puts(tw, is_alarming ? STYLE_ALARM : STYLE_TYPE,
			   without("PERF_RECORD_", record_type_name(rec, &room)));
	if (tw->column - start <= WIDEST_ALIGNED_LABEL)
		text->label_width = max_u64(text->label_width, tw->column - start);
	textw_move(tw, start + text->label_width + 1);
	if (rec->event && !by_event && strcmp(rec->event, "dummy")) {
		text_write_key(tw, "event");
		text_write_string(tw, STYLE_TEXT, bytes_of(rec->event));
	}
}

/* Writes the members of a body, "data" first, except those that the columns already show. */
static void write_body(struct text_sink *text, const struct record *rec)
{
	const struct value *pid = value_member(rec->members, "pid"),
			   *tid = value_member(rec->members, "tid");
	const struct value *time =
		rec->shown & PERF_SAMPLE_TIME ? value_member(rec->members, "time") : NULL;
	const struct value *data = value_member(rec->members, "data");
	bool same_task = rec->shown & PERF_SAMPLE_TID && pid && tid &&
			 (s32)pid->number == rec->sample.pid && (s32)tid->number == rec->sample.tid;

	if (data)
		text_write_member(&text->tw, data, 0);
	value_for_each(member, rec->members)
		if (member != data && member != time &&
		    !(same_task && (member == pid || member == tid)))
			text_write_member(&text->tw, member, text->sink.style.origin);

	const struct value *scaled = value_member(rec->members, "scaled");

	if (scaled && scaled->kind == VALUE_NULL) {
		textw_skip(&text->tw, 1);
		textw_puts(&text->tw, STYLE_ALARM, "(never ran)");
	}
}

/* A probe's field FIELD_WHOLE_NAME is shown only when it is false, which means a cut string. */
static bool tells_nothing(const struct trace_field *field, const struct record *rec)
{
	return field->kind == FIELD_BOOLEAN && !strcmp(field->name, FIELD_WHOLE_NAME) &&
	       field_load(field, rec->sample.raw.data + field->offset);
}

/* Leaves out the common_* fields, which the columns and the event's name already tell. */
static void write_payload(struct text_sink *text, const struct record *rec)
{
	const struct trace_format *format = rec->source->format;

	for (size_t i = 0; i < format->field_count; i++) {
		if (format->fields[i].is_common || tells_nothing(&format->fields[i], rec))
			continue;
		if (rec->shown & SAMPLE_NAMES && rec->names[i].size) {
			text_write_key(&text->tw, format->fields[i].name);
			text_write_string(&text->tw, STYLE_NAME, rec->names[i]);
			continue;
		}
		text->values.count = 0;
		payload_describe_field(&format->fields[i], rec->sample.raw, &text->values);
		if (text->values.count)
			text_write_member(&text->tw, text->values.items, 0);
	}
}

static void write_fields(struct text_sink *text, const struct record *rec, u64 fields)
{
	if (!(fields & rec->shown))
		return;
	text->values.count = 0;
	sample_describe(rec, NULL, fields, &text->values);
	value_for_each(member, text->values.items)
		text_write_member(&text->tw, member, text->sink.style.origin);
}

/*
 * The register fields to hide: those of a probe that has arguments and samples only default
 * registers.
 */
static u64 needless_registers(const struct record *rec)
{
	const struct source *source = rec->source;

	if (!(rec->shown & PERF_SAMPLE_RAW) ||
	    strncmp(source->format->system, PROBE_GROUP_PREFIX, strlen(PROBE_GROUP_PREFIX)))
		return 0;

	const struct arch *arch = source->catalog->arch;
	u64 regs = source->asked.sample_regs_user | source->asked.sample_regs_intr;
	bool has_arguments = false;

	for (size_t i = 0; i < source->format->field_count; i++)
		has_arguments |= !source->format->fields[i].is_common &&
				 !field_name_has_probe_prefix(source->format->fields[i].name);
	if (has_arguments && (regs == arch->argument_regs || regs == arch->return_regs ||
			      regs == arch->general_regs))
		return PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR;
	return 0;
}

/* The sample fields that are printed as plain key=value. */
static u64 other_fields(const struct record *rec)
{
	bool is_each_hit = rec->shown & PERF_SAMPLE_PERIOD && rec->sample.period == 1;

	return ~(COLUMN_FIELDS | PAYLOAD_FIELDS | TEXT_FRAME_FIELDS | SAMPLE_ENTRY |
		 (is_each_hit ? PERF_SAMPLE_PERIOD : 0) | needless_registers(rec));
}

/* A pair reads as a call: what its entry had, an arrow, and then its exit. */
static void write_entry(struct text_sink *text, const struct record *entry)
{
	if (entry->shown & PERF_SAMPLE_RAW)
		write_payload(text, entry);
	write_fields(text, entry, SAMPLE_DATA | other_fields(entry));
	textw_skip(&text->tw, 1);
	textw_puts(&text->tw, STYLE_FAINT, "->");
}

static void write_sample(struct text_sink *text, const struct record *rec, bool is_dumped)
{
	const struct sample *s = &rec->sample;

	if (rec->shown & SAMPLE_ENTRY)
		write_entry(text, rec->entry);
	if (rec->shown & PERF_SAMPLE_RAW)
		write_payload(text, rec);
	write_fields(text, rec, is_dumped ? 0 : SAMPLE_DATA);
	text_write_ip(&text->tw, rec);
	write_fields(text, rec, other_fields(rec));

	/* The column shows the tid. The pid is called "tgid", since many payloads have a "pid". */
	if (rec->shown & PERF_SAMPLE_TID && s->pid != s->tid)
		text_write_member(&text->tw,
				  &(struct value){ VALUE_SIGNED, .key = "tgid", .number = s->pid },
				  0);
	text_write_stack(&text->tw, rec);
}

static void end_line(struct text_sink *text)
{
	value_for_each(label, text->labels.items)
		text_write_member(&text->tw, label, 0);
	textw_end_line(&text->tw);
}

static void text_record(struct stage *sink, struct record *rec)
{
	struct text_sink *text = (struct text_sink *)sink;
	bool is_dumped = sink->options->raw != RAW_FIELDS && rec->shown & SAMPLE_DATA &&
			 rec->sample.raw.size;
	struct name_room room;

	write_columns(text, rec);
	write_label(text, rec);
	if (rec->members)
		write_body(text, rec);
	write_sample(text, rec, is_dumped);
	for (u32 flags = record_flags(rec); flags; flags &= flags - 1) {
		textw_skip(&text->tw, 1);
		textw_puts(&text->tw, STYLE_FAINT,
			   without("PERF_RECORD_MISC_", record_flag_name(rec, flags, &room)));
	}
	if (rec->error) {
		text_write_key(&text->tw, "error");
		text_write_string(&text->tw, STYLE_ALARM, bytes_of(rec->error));
	}
	end_line(text);
	if (is_dumped)
		dump_payload(&text->tw, rec->sample.raw, rec->source->format,
			     rec->shown & PERF_SAMPLE_RAW,
			     rec->shown & SAMPLE_NAMES ? rec->names : NULL);
	output_line_done(sink->output);
}

static void text_note(struct stage *sink, const struct note *note)
{
	struct text_sink *text = (struct text_sink *)sink;

	text_write_note(&text->tw, note, sink->style.origin);
	end_line(text);
	output_line_done(sink->output);
}

static void text_begin(struct stage *sink, const struct run_info *run)
{
	size_t width = strlen("MMAP2");

	for (size_t i = 0; i < run->catalog->count; i++)
		if (source_is_listed(run->catalog->sources[i]))
			width = max_u64(width, strlen(run->catalog->sources[i]->name));
	((struct text_sink *)sink)->label_width = min_u64(width, WIDEST_ALIGNED_LABEL);
}

static void text_free(struct stage *sink)
{
	struct text_sink *text = (struct text_sink *)sink;

	values_free(&text->values);
	values_free(&text->labels);
	buffer_free(&text->cell);
	free(text);
}

struct stage *text_sink_new(const struct stage *base)
{
	static const struct stage_ops ops = {
		.begin = text_begin, .record = text_record, .note = text_note, .free = text_free
	};
	struct text_sink *text = mem_alloc(sizeof(*text));

	text->sink = *base;
	text->sink.ops = &ops;
	text->tw = (struct textw){ &base->output->w, console_wants_colour(base->output->fd) };
	values_open(&text->labels, NULL, VALUE_OBJECT);
	sink_describe_labels(base, &text->labels);
	values_close(&text->labels, 0);
	return &text->sink;
}
