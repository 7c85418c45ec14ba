/*
 * --format trace: Chrome's JSON trace format, one event to a line. The output must equal that of
 * chrome_trace in the jq module, so change the two together.
 */
#include "lib/output/chrome/args.h"
#include "lib/output/chrome/threads.h"
#include "lib/output/sink.h"

/*
 * A viewer loads a truncated trace only if the trace is a bare array. So a file begins with
 * ARRAY_START, and OBJECT_START is written over that once the trace is complete.
 */
#define OBJECT_START "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
#define ARRAY_START "[                                      \n"

_Static_assert(sizeof(OBJECT_START) == sizeof(ARRAY_START), "one is written over the other");

#define LOSS_EVENT "\"ph\":\"i\",\"s\":\"g\",\"cat\":\"loss\",\"name\":\"lost\","

struct trace_sink {
	struct stage sink;
	bool has_events, starts_as_array;
	u64 time;    /* of the last record that had one */
	u64 untimed; /* samples that were left out */
	struct trace_args entry, exit;
	struct trace_threads threads;
};

static struct buffer *begin_event(struct trace_sink *trace, const char *members)
{
	struct buffer *w = &trace->sink.output->w;

	buffer_puts(w, trace->has_events ? ",{" : "{");
	buffer_puts(w, members);
	trace->has_events = true;
	return w;
}

/* Closes "args" and the event. The caller marks the end of the record. */
static void end_event(struct buffer *w)
{
	jsonw_close(w, '}');
	jsonw_end_line(w);
}

/* The format counts in microseconds. Three decimals keep every nanosecond. */
static void write_microseconds(struct buffer *w, s64 ns)
{
	u64 size = ns < 0 ? -(u64)ns : (u64)ns;
	char *p = buffer_reserve(w, PUT_NUMBER_MAX);

	if (ns < 0)
		*p++ = '-';
	p = put_digits(p, size / 1000);
	*p++ = '.';
	for (unsigned int unit = 100; unit; unit /= 10)
		*p++ = (char)('0' + size / unit % 10);
	w->pos = put_literal(p, ",");
}

static void write_thread(struct buffer *w, s32 pid, s32 tid)
{
	jsonw_key(w, "pid");
	jsonw_s32(w, pid);
	jsonw_key(w, "tid");
	jsonw_s32(w, tid);
}

/* Writes pid, tid and ts. Without PERF_SAMPLE_TID, a payload's common_pid gives the thread. */
static void write_place(struct trace_sink *trace, const struct record *rec,
			const struct trace_args *args, u64 time)
{
	struct buffer *w = &trace->sink.output->w;
	const struct value *common_pid = args ? value_member(args->raw, "common_pid") : NULL;
	s32 tid = common_pid && value_is_integer(common_pid) ? (s32)common_pid->number : 0;

	if (rec->sample.fields & PERF_SAMPLE_TID)
		write_thread(w, rec->sample.pid, rec->sample.tid);
	else
		write_thread(w, tid, tid);
	jsonw_key(w, "ts");
	write_microseconds(w, (s64)value_of_time(time, trace->sink.style.origin).number);
}

static void write_name(struct trace_sink *trace, const char *members,
		       const struct trace_thread *thread)
{
	struct buffer *w = begin_event(trace, members);

	write_thread(w, thread->pid, thread->tid);
	buffer_literal(w, "\"args\":{\"name\":");
	jsonw_string(w, thread->name);
	end_event(w);
}

/* @thread is null if its name is unknown. */
static void show_thread(struct trace_sink *trace, struct trace_thread *thread)
{
	if (!thread || thread->is_shown)
		return;
	thread->is_shown = true;
	write_name(trace, "\"ph\":\"M\",\"name\":\"thread_name\",", thread);
	if (thread->pid == thread->tid)
		write_name(trace, "\"ph\":\"M\",\"name\":\"process_name\",", thread);
}

static void show_thread_of(struct trace_sink *trace, const struct record *rec)
{
	const struct sample *s = &rec->sample;

	if (rec->shown & SAMPLE_COMM && rec->comm)
		trace_threads_name(&trace->threads, s->pid, s->tid, bytes_of(rec->comm));
	show_thread(trace, trace_threads_find(&trace->threads, s->tid));
}

/*
 * The record at whose time a slice begins: a pair's entry, or else @rec. An unfinished line already
 * has the time of its beginning, so an ->entry with another time belongs to the previous pair.
 */
static const struct record *beginning_of(const struct record *rec)
{
	if (!(rec->shown & SAMPLE_ENTRY) ||
	    (rec->shown & SAMPLE_UNFINISHED && rec->entry->sample.time != rec->sample.time))
		return rec;
	return rec->entry;
}

/* Under `trace`, @line has a call's arguments by name. Each shows its readable form, if any. */
static void write_traced_call(struct buffer *w, const struct value *line,
			      const struct json_style *style)
{
	const struct value *names = value_member(line, "names");

	jsonw_key(w, "args");
	jsonw_open(w, '{');
	value_for_each(argument, value_member(line, "args"))
		json_write_member(w, value_member(names, argument->key) ?: argument, style);
	jsonw_close(w, '}');
	for (const struct value *key = value_next(names); key < value_next(line);
	     key = value_next(key))
		if (key->kind != VALUE_NULL)
			json_write_member(w, key, style);
}

static void write_slice(struct trace_sink *trace, const struct record *rec)
{
	const struct json_style *style = &trace->sink.style;
	const struct trace_args *exit = rec->shown & SAMPLE_UNFINISHED ? NULL : &trace->exit;

	trace_args_describe(&trace->entry, beginning_of(rec));

	bool is_syscall = trace_args_are_syscall(&trace->entry, exit);
	struct buffer *w = begin_event(trace, "\"ph\":\"X\",\"cat\":");

	jsonw_string(w, is_syscall ? "syscall" : "pair");
	jsonw_key(w, "name");
	if (is_syscall)
		trace_args_write_syscall_name(w, &trace->entry, rec->event);
	else
		jsonw_string(w, rec->event ?: "pair");
	write_place(trace, rec, &trace->exit, beginning_of(rec)->sample.time);
	jsonw_key(w, "dur");
	write_microseconds(w, (s64)rec->sample.duration);
	buffer_literal(w, "\"args\":{");
	if (value_member(rec->members, "syscall"))
		write_traced_call(w, rec->members, style);
	else if (is_syscall)
		trace_args_write_syscall(w, &trace->entry, exit, style);
	else
		trace_args_write_pair(w, &trace->entry, exit, style);
	if (!exit)
		buffer_literal(w, "\"unfinished\":true,");
	end_event(w);
}

static void write_instant(struct trace_sink *trace, const struct record *rec)
{
	struct buffer *w =
		begin_event(trace, "\"ph\":\"i\",\"s\":\"t\",\"cat\":\"sample\",\"name\":");
	const struct json_style *style = &trace->sink.style;

	jsonw_string(w, rec->event ?: "sample");
	write_place(trace, rec, &trace->exit, rec->sample.time);
	buffer_literal(w, "\"args\":{");
	if (value_member(rec->members, "syscall")) {
		write_traced_call(w, rec->members, style);
	} else if (rec->members) {
		value_for_each(member, rec->members)
			json_write_member(w, member, style);
	} else {
		trace_args_write(w, &trace->exit, style);
	}
	end_event(w);
}

static void write_sample(struct trace_sink *trace, const struct record *rec)
{
	if (rec->sample.fields & PERF_SAMPLE_TID)
		show_thread_of(trace, rec);
	if (!(beginning_of(rec)->sample.fields & PERF_SAMPLE_TIME)) {
		trace->untimed++;
		stage_leave_out(&trace->sink, rec, LEFT_OUT_NO_TIME);
		return;
	}
	trace_args_describe(&trace->exit, rec);
	if (rec->shown & SAMPLE_DURATION)
		write_slice(trace, rec);
	else
		write_instant(trace, rec);
}

/* Ends an event whose only argument is @figure. */
static void write_figure(struct trace_sink *trace, const struct record *rec,
			 const struct value *figure)
{
	struct buffer *w = &trace->sink.output->w;

	write_place(trace, rec, NULL, trace->time);
	buffer_literal(w, "\"args\":{");
	json_write_member(w, figure, &(struct json_style){ 0 });
	end_event(w);
}

/* Under --per, each CPU, thread or cgroup is a counter of its own, as in "task-clock cpu 1". */
static void write_counter(struct trace_sink *trace, const struct record *rec,
			  const struct value *count)
{
	const struct value *number =
		value_member(rec->members, "cpu") ?: value_member(rec->members, "thread");
	const struct value *cgroup = value_member(rec->members, "cgroup");
	AUTO_BUFFER struct buffer name = { 0 };

	buffer_puts(&name, rec->event ?: "count");
	if (number)
		buffer_printf(&name, " %s %llu", number->key, number->number);
	else if (cgroup)
		buffer_printf(&name, " cgroup %.*s", (int)cgroup->bytes.size, cgroup->bytes.data);
	jsonw_bytes_as_string(begin_event(trace, "\"ph\":\"C\",\"name\":"), buffer_view(&name));
	write_figure(trace, rec, count);
}

static void write_other(struct trace_sink *trace, const struct record *rec)
{
	const struct value *lost = value_member(rec->members, "lost");
	const struct value *count = value_member(rec->members, "value");

	if (lost && (rec->type == PERF_RECORD_LOST || rec->type == PERF_RECORD_LOST_SAMPLES)) {
		begin_event(trace, LOSS_EVENT);
		write_figure(trace, rec, lost);
	} else if (count && rec->type == PERF_RECORD_READ) {
		write_counter(trace, rec, count);
	} else if (rec->type == PERF_RECORD_COMM) {
		show_thread(trace, trace_threads_follow(&trace->threads, rec));
	}
}

static void trace_record(struct stage *sink, struct record *rec)
{
	struct trace_sink *trace = (struct trace_sink *)sink;
	size_t before = buffer_size(&sink->output->w);

	if (rec->sample.fields & PERF_SAMPLE_TIME)
		trace->time = rec->sample.time;
	if (rec->type == PERF_RECORD_SAMPLE)
		write_sample(trace, rec);
	else
		write_other(trace, rec);
	if (buffer_size(&sink->output->w) > before)
		output_line_done(sink->output);
}

static void trace_own_record(struct stage *sink, struct record *rec)
{
	trace_threads_follow(&((struct trace_sink *)sink)->threads, rec);
}

/* A trace is one JSON document, so refuse to append one to a file that has contents. */
static struct error *trace_check(struct stage *sink, const struct run_info *run)
{
	(void)run;
	return output_check_fresh(sink->output, "trace");
}

static void trace_begin(struct stage *sink, const struct run_info *run)
{
	struct trace_sink *trace = (struct trace_sink *)sink;

	(void)run;
	trace->starts_as_array = output_can_rewrite(sink->output);
	buffer_puts(&sink->output->w, trace->starts_as_array ? ARRAY_START : OBJECT_START);
}

static struct error *trace_end(struct stage *sink)
{
	struct trace_sink *trace = (struct trace_sink *)sink;
	struct buffer *w = &sink->output->w;

	if (sink->ledger->is_uncounted) {
		begin_event(trace, LOSS_EVENT);
		write_figure(trace, &(struct record){ 0 },
			     &(struct value){ VALUE_BOOL, .key = "uncounted", .number = true });
	}
	buffer_literal(w, "],");
	if (sink->options->tags) {
		jsonw_key(w, "otherData");
		jsonw_value(w, sink->options->tags);
	}
	jsonw_end_line(w);
	if (trace->starts_as_array)
		output_rewrite_start(sink->output, bytes_of(OBJECT_START));
	if (trace->untimed)
		error_hint(warnings_add(sink->warnings,
					"%llu samples have no time, and so no place in the trace",
					trace->untimed),
			   "add TIME to sample_type");
	return NULL;
}

static void trace_free(struct stage *sink)
{
	struct trace_sink *trace = (struct trace_sink *)sink;

	trace_threads_free(&trace->threads);
	values_free(&trace->entry.values);
	values_free(&trace->exit.values);
	free(trace);
}

struct stage *trace_sink_new(const struct stage *base)
{
	static const struct stage_ops ops = { .check = trace_check,
					      .begin = trace_begin,
					      .record = trace_record,
					      .own_record = trace_own_record,
					      .end = trace_end,
					      .free = trace_free };
	struct trace_sink *trace = mem_alloc(sizeof(*trace));

	trace->sink = *base;
	trace->sink.ops = &ops;
	return &trace->sink;
}
