/*
 * The view is made from the JSON line, so it has whatever the decoder knows and
 * cannot disagree with it. Each write_*() deletes the keys that it has shown
 * in a form of its own; all that remain are then written as key=value.
 */
#include "lib/output/text.h"

#include "lib/output/dump.h"
#include "lib/output/text_value.h"

/* One very long name must not push every line's fields off the screen. */
#define WIDEST_ALIGNED_LABEL 48

enum column {
	COLUMN_TIME,
	COLUMN_CPU,
	COLUMN_COMM,
	COLUMN_TASK,
	COLUMN_COUNT
};

struct text_view {
	bool colour;
	size_t label_width;
	size_t widths[COLUMN_COUNT]; /* 0 until some record has had the column; never shrinks */
};

struct text_view *text_view_new(bool colour, size_t event_width)
{
	struct text_view *view = mem_alloc(sizeof(*view));

	view->colour = colour;
	view->label_width = min_u64(max_u64(event_width, strlen("MMAP2")), WIDEST_ALIGNED_LABEL);
	return view;
}

void text_view_free(struct text_view *view)
{
	free(view);
}

/* Removes a member, and gives it to the caller; null if it is not there. */
static json_t *take(json_t *object, const char *key)
{
	json_t *value = json_incref(json_object_get(object, key));

	json_object_del(object, key);
	return value;
}

static const char *without(const char *prefix, const json_t *string)
{
	const char *text = json_string_value(string) ?: "";

	return text + (strncmp(text, prefix, strlen(prefix)) ? 0 : strlen(prefix));
}

/* Writes @text, which it frees, aligned to the right. Null leaves the cell blank. */
static void write_cell(struct text_view *view, struct textw *tw, enum column column, char *text)
{
	static const size_t least[] = {
		[COLUMN_TIME] = 13, [COLUMN_CPU] = 5, [COLUMN_COMM] = 15, [COLUMN_TASK] = 7
	};
	size_t *width = &view->widths[column], length = text ? textw_measure(text) : 0;

	if (text)
		*width = max_u64(*width, max_u64(length, least[column]));
	textw_skip(tw, *width - length);
	textw_puts(tw, column <= COLUMN_CPU ? STYLE_FAINT : STYLE_PLAIN, text ?: "");
	textw_skip(tw, *width > 0);
	free(text);
}

static char *format_time(const json_t *time)
{
	const char *text = json_string_value(time);
	bool negative = text ? *text == '-' : json_integer_value(time) < 0;
	u64 ns = negative ? -value_integer(time) : value_integer(time);

	return mem_printf("%s%llu.%06llu", negative ? "-" : "", ns / NS_PER_SECOND,
			  ns % NS_PER_SECOND / 1000);
}

/* Takes out of @record what only repeats the columns. */
static void drop_repeats(json_t *record, const json_t *sample)
{
	if (json_object_get(sample, "time"))
		json_object_del(record, "time");
	if (json_equal(json_object_get(record, "pid"), json_object_get(sample, "pid")) &&
	    json_equal(json_object_get(record, "tid"), json_object_get(sample, "tid"))) {
		json_object_del(record, "pid");
		json_object_del(record, "tid");
	}
}

static void write_columns(struct text_view *view, struct textw *tw, json_t *sample)
{
	AUTO_JSON json_t *time = take(sample, "time");
	AUTO_JSON json_t *cpu = take(sample, "cpu");
	AUTO_JSON json_t *comm = take(sample, "comm");
	AUTO_JSON json_t *pid = take(sample, "pid");
	AUTO_JSON json_t *tid = take(sample, "tid");
	const json_t *task = tid ?: json_object_get(json_object_get(sample, "raw"), "common_pid");

	/* It would trail every line of the task, and pass for the bytes of a payload's comm. */
	json_object_del(sample, "comm_hex");
	write_cell(view, tw, COLUMN_TIME, time ? format_time(time) : NULL);
	write_cell(view, tw, COLUMN_CPU, cpu ? mem_printf("[%03llu]", value_integer(cpu)) : NULL);
	write_cell(view, tw, COLUMN_COMM, comm ? mem_strdup(json_string_value(comm) ?: "?") : NULL);
	write_cell(view, tw, COLUMN_TASK, task ? mem_printf("%d", (s32)value_integer(task)) : NULL);

	/* The column has the thread. Its process is not called "pid", since many payloads use that.
	 */
	if (pid && !json_equal(pid, tid))
		json_object_set(sample, "tgid", pid);
}

static void write_members(struct textw *tw, json_t *object)
{
	const char *key;
	json_t *value;

	json_object_foreach(object, key, value) {
		value_write_key(tw, key);
		value_write(tw, value);
	}
}

/* What every tracepoint has, and the columns or the event's name already tell. */
static bool is_common_field(const char *name)
{
	return !strncmp(name, "common_", strlen("common_")) || !strcmp(name, "__syscall_nr");
}

static void write_fields(struct textw *tw, json_t *sample)
{
	AUTO_JSON json_t *raw = take(sample, "raw");
	AUTO_JSON json_t *names = take(sample, "names");
	const char *key;
	json_t *value;

	json_object_foreach(raw, key, value) {
		const json_t *name = json_object_get(names, key);

		if (is_common_field(key))
			continue;
		value_write_key(tw, key);
		if (name)
			value_write_string(tw, STYLE_NAME, name);
		else
			value_write(tw, value);
	}
}

static void write_data(struct textw *tw, json_t *parent, bool is_dumped)
{
	AUTO_JSON json_t *data = take(parent, "data");

	if (!data || is_dumped)
		return;
	value_write_key(tw, "data");
	for (size_t i = 0; i < json_array_size(data); i++)
		textw_printf(tw, STYLE_PLAIN, "%02llx", value_integer(json_array_get(data, i)));
}

static void write_symbol(struct textw *tw, json_t *sample)
{
	AUTO_JSON json_t *symbol = take(sample, "symbol");
	const json_t *name = json_object_get(symbol, "name"), *dso = json_object_get(symbol, "dso");

	if (json_is_string(name)) {
		json_object_del(sample, "ip");
		value_write_key(tw, "ip");
		value_write_string(tw, STYLE_NAME, name);
		textw_printf(tw, STYLE_NAME, "+0x%llx",
			     value_integer(json_object_get(symbol, "offset")));
	} else if (json_object_get(sample, "ip")) {
		AUTO_JSON json_t *ip = take(sample, "ip");

		value_write_key(tw, "ip");
		value_write(tw, ip);
	}
	if (json_is_string(dso)) {
		value_write_key(tw, "dso");
		value_write_string(tw, STYLE_PLAIN, dso);
	}
}

/* Innermost first: "inner < outer < main". There is a frame for each entry but the markers. */
static void write_callchain(struct textw *tw, const json_t *chain, const json_t *frames)
{
	size_t count = 0;

	for (size_t i = 0; i < json_array_size(chain); i++) {
		const json_t *entry = json_array_get(chain, i), *name;

		if (strncmp(without("", entry), "0x", 2))
			continue;
		name = json_object_get(json_array_get(frames, count), "name");
		if (count++)
			textw_puts(tw, STYLE_FAINT, " < ");
		else
			value_write_key(tw, "callchain");
		if (json_is_string(name))
			textw_puts(tw, STYLE_NAME, json_string_value(name));
		else
			value_write(tw, entry);
	}
}

static void write_sample(struct textw *tw, json_t *sample, bool is_dumped)
{
	AUTO_JSON json_t *chain = take(sample, "callchain");
	AUTO_JSON json_t *frames = take(sample, "frames");

	if (value_integer(json_object_get(sample, "period")) == 1)
		json_object_del(sample, "period");
	write_fields(tw, sample);
	write_data(tw, sample, is_dumped);
	write_symbol(tw, sample);
	write_members(tw, sample);
	write_callchain(tw, chain, frames);
}

/* A sample or a count goes by its event's name, and any other record by its type. */
static void write_label(struct text_view *view, struct textw *tw, const char *type,
			const json_t *event)
{
	bool by_event = json_is_string(event) && (!strcmp(type, "SAMPLE") || !strcmp(type, "READ"));
	bool is_alarming = !strncmp(type, "LOST", 4) || !strcmp(type, "THROTTLE");
	size_t start;

	textw_skip(tw, tw->column > 0);
	start = tw->column;
	if (by_event)
		textw_puts(tw, STYLE_TITLE, json_string_value(event));
	else
		textw_puts(tw, is_alarming ? STYLE_ALARM : STYLE_TYPE, type);
	if (tw->column - start <= WIDEST_ALIGNED_LABEL)
		view->label_width = max_u64(view->label_width, tw->column - start);
	textw_move(tw, start + view->label_width + 1);

	if (event && !by_event && strcmp(without("", event), "dummy")) {
		value_write_key(tw, "event");
		value_write(tw, event);
	}
}

static void write_record(struct text_view *view, struct textw *tw, json_t *line, bool is_dumped)
{
	json_t *sample = json_object_get(line, "sample"), *record = json_object_get(line, "record");
	const json_t *flags = json_object_get(line, "misc_flags");

	drop_repeats(record, sample);
	write_columns(view, tw, sample);
	write_label(view, tw, without("PERF_RECORD_", json_object_get(line, "type")),
		    json_object_get(line, "event"));
	write_data(tw, record, false);
	write_members(tw, record);
	write_sample(tw, sample, is_dumped);
	for (size_t i = 0; i < json_array_size(flags); i++) {
		textw_skip(tw, 1);
		textw_puts(tw, STYLE_FAINT, without("PERF_RECORD_MISC_", json_array_get(flags, i)));
	}
}

/* The lines of --meta are not records, and stand apart as comments. */
static void write_meta(struct textw *tw, json_t *line)
{
	const char *type = without("PERF2JSON_", json_object_get(line, "type"));
	json_t *record = json_object_get(line, "record");
	json_t *events = json_object_get(record, "events");
	bool is_start = !strcmp(type, "START");

	/* Whole attrs would fill the screen; explain prints them. */
	for (size_t i = 0; is_start && i < json_array_size(events); i++)
		json_array_set(events, i, json_object_get(json_array_get(events, i), "name"));
	textw_printf(tw, is_start || !strcmp(type, "SUMMARY") ? STYLE_TYPE : STYLE_ALARM, "# %s",
		     type);
	write_members(tw, record);
}

static void write_remarks(struct textw *tw, const json_t *line)
{
	const json_t *error = json_object_get(line, "error"), *tags = json_object_get(line, "tags");

	if (error) {
		value_write_key(tw, "error");
		value_write_string(tw, STYLE_ALARM, error);
	}
	if (tags) {
		value_write_key(tw, "tags");
		value_write(tw, tags);
	}
}

/* Numbers that only a real can hold are rare, and better rounded than not shown. */
static json_t *parse_line(struct bytes line)
{
	const char *text = (const char *)line.data;

	return json_loadb(text, line.size, JSON_ALLOW_NUL, NULL)
		       ?: json_loadb(text, line.size, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL,
				     NULL);
}

void text_view_line(struct text_view *view, struct bytes line, struct bytes payload,
		    const struct trace_format *format, struct buffer *out)
{
	AUTO_JSON json_t *json = parse_line(line);
	AUTO_JSON json_t *values = payload.size ? json_copy(json_object_get(json, "sample")) : NULL;
	const char *type = without("", json_object_get(json, "type"));
	struct textw tw = { out, view->colour };

	if (!strncmp(type, "PERF2JSON_", strlen("PERF2JSON_")))
		write_meta(&tw, json);
	else
		write_record(view, &tw, json, payload.size);
	write_remarks(&tw, json);
	textw_end_line(&tw);
	if (payload.size)
		dump_payload(&tw, payload, format, values);
}
