/*
 * --format trace: Chrome's JSON trace format, one event to a line. It gives what the jq
 * module's chrome_trace does, so a change here is a change there too.
 */
#include "lib/output/sink.h"
#include "lib/output/trace_args.h"

/* A thread whose slot has been taken by another is only named again. */
#define THREAD_SLOTS 8192

struct trace_sink {
	struct sink sink;
	bool has_events;
	u64 time;    /* of the last record that had one */
	u64 untimed; /* samples that were left out */
	struct trace_args entry, exit;
	struct {
		s32 tid;
		char *name;
	} threads[THREAD_SLOTS];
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

/* Writes where and when the event is. A tracepoint's payload has its thread even without TID. */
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

static void write_name(struct trace_sink *trace, const char *members, s32 pid, s32 tid,
		       const char *name)
{
	struct buffer *w = begin_event(trace, members);

	write_thread(w, pid, tid);
	buffer_literal(w, "\"args\":{\"name\":");
	jsonw_string(w, name);
	end_event(w);
}

static void name_thread(struct trace_sink *trace, s32 pid, s32 tid, const char *name)
{
	size_t slot = (u32)tid % THREAD_SLOTS;

	if (trace->threads[slot].name && trace->threads[slot].tid == tid &&
	    !strcmp(trace->threads[slot].name, name))
		return;
	free(trace->threads[slot].name);
	trace->threads[slot].name = mem_strdup(name);
	trace->threads[slot].tid = tid;
	write_name(trace, "\"ph\":\"M\",\"name\":\"thread_name\",", pid, tid, name);
	if (pid == tid)
		write_name(trace, "\"ph\":\"M\",\"name\":\"process_name\",", pid, tid, name);
}

static void write_slice(struct trace_sink *trace, const struct record *rec)
{
	const struct json_style *style = &trace->sink.style;

	trace_args_describe(&trace->entry, rec->entry);

	bool is_syscall = trace_args_are_syscall(&trace->entry, &trace->exit);
	struct buffer *w = begin_event(trace, "\"ph\":\"X\",\"cat\":");

	jsonw_string(w, is_syscall ? "syscall" : "pair");
	jsonw_key(w, "name");
	if (is_syscall)
		trace_args_write_syscall_name(w, &trace->entry, rec->event);
	else
		jsonw_string(w, rec->event ?: "pair");
	write_place(trace, rec, &trace->exit, rec->entry->sample.time);
	jsonw_key(w, "dur");
	write_microseconds(w, (s64)rec->sample.duration);
	buffer_literal(w, "\"args\":{");
	if (is_syscall) {
		trace_args_write_syscall(w, &trace->entry, &trace->exit, style);
	} else {
		buffer_literal(w, "\"entry\":{");
		trace_args_write(w, &trace->entry, style);
		jsonw_close(w, '}');
		buffer_literal(w, "\"exit\":{");
		trace_args_write(w, &trace->exit, style);
		jsonw_close(w, '}');
	}
	end_event(w);
}

static void write_instant(struct trace_sink *trace, const struct record *rec)
{
	struct buffer *w =
		begin_event(trace, "\"ph\":\"i\",\"s\":\"t\",\"cat\":\"sample\",\"name\":");

	jsonw_string(w, rec->event ?: "sample");
	write_place(trace, rec, &trace->exit, rec->sample.time);
	buffer_literal(w, "\"args\":{");
	trace_args_write(w, &trace->exit, &trace->sink.style);
	end_event(w);
}

static void write_sample(struct trace_sink *trace, const struct record *rec)
{
	bool is_pair = rec->shown & SAMPLE_ENTRY;

	if (rec->shown & SAMPLE_COMM && rec->comm && rec->sample.fields & PERF_SAMPLE_TID)
		name_thread(trace, rec->sample.pid, rec->sample.tid, rec->comm);
	if (!((is_pair ? rec->entry : rec)->sample.fields & PERF_SAMPLE_TIME)) {
		trace->untimed++;
		return;
	}
	trace_args_describe(&trace->exit, rec);
	if (is_pair)
		write_slice(trace, rec);
	else
		write_instant(trace, rec);
}

/* Ends an event whose only argument is one number of the record's body. */
static void write_figure(struct trace_sink *trace, const struct record *rec,
			 const struct value *figure)
{
	struct buffer *w = &trace->sink.output->w;

	write_place(trace, rec, NULL, trace->time);
	buffer_literal(w, "\"args\":{");
	jsonw_name(w, figure->key);
	jsonw_u64(w, figure->number);
	end_event(w);
}

static s32 id_in(const struct record *rec, const char *key)
{
	return (s32)value_member(rec->members, key)->number;
}

static void name_by_comm(struct trace_sink *trace, const struct record *rec)
{
	const struct value *comm = value_member(rec->members, "comm");

	if (!comm)
		return;

	AUTO_FREE char *name = mem_strndup((const char *)comm->bytes.data, comm->bytes.size);

	name_thread(trace, id_in(rec, "pid"), id_in(rec, "tid"), name);
}

/* A new thread has its parent's name until it takes another. */
static void name_by_fork(struct trace_sink *trace, const struct record *rec)
{
	s32 parent = id_in(rec, "ptid");
	size_t slot = (u32)parent % THREAD_SLOTS;

	if (!trace->threads[slot].name || trace->threads[slot].tid != parent)
		return;

	AUTO_FREE char *name = mem_strdup(trace->threads[slot].name);

	name_thread(trace, id_in(rec, "pid"), id_in(rec, "tid"), name);
}

static void write_other(struct trace_sink *trace, const struct record *rec)
{
	const struct value *lost = value_member(rec->members, "lost");
	const struct value *count = value_member(rec->members, "value");

	if (lost && (rec->type == PERF_RECORD_LOST || rec->type == PERF_RECORD_LOST_SAMPLES)) {
		begin_event(trace, "\"ph\":\"i\",\"s\":\"g\",\"cat\":\"loss\",\"name\":\"lost\",");
		write_figure(trace, rec, lost);
	} else if (count && rec->type == PERF_RECORD_READ) {
		jsonw_string(begin_event(trace, "\"ph\":\"C\",\"name\":"), rec->event ?: "count");
		write_figure(trace, rec, count);
	} else if (rec->type == PERF_RECORD_COMM) {
		name_by_comm(trace, rec);
	}
}

static void trace_record(struct sink *sink, const struct record *rec)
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

static void trace_own_record(struct sink *sink, const struct record *rec)
{
	size_t before = buffer_size(&sink->output->w);

	if (rec->type == PERF_RECORD_COMM)
		name_by_comm((struct trace_sink *)sink, rec);
	else if (rec->type == PERF_RECORD_FORK && !rec->error)
		name_by_fork((struct trace_sink *)sink, rec);
	if (buffer_size(&sink->output->w) > before)
		output_line_done(sink->output);
}

/* A log that other programs have written to may take a trace, but >> is --append by another name.
 */
static struct error *trace_check(struct sink *sink, const struct run_info *run)
{
	return run->continues ? output_check_fresh(sink->output, "trace") : NULL;
}

static void trace_begin(struct sink *sink, const struct run_info *run)
{
	(void)run;
	buffer_literal(&sink->output->w, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
}

static struct error *trace_end(struct sink *sink)
{
	struct trace_sink *trace = (struct trace_sink *)sink;
	struct buffer *w = &sink->output->w;

	buffer_literal(w, "],");
	if (sink->options->tags) {
		jsonw_key(w, "otherData");
		jsonw_value(w, sink->options->tags);
	}
	jsonw_end_line(w);
	if (trace->untimed)
		error_hint(warnings_add(sink->warnings,
					"%llu samples have no time, and so no place in the trace",
					trace->untimed),
			   "add TIME to sample_type");
	return NULL;
}

static void trace_free(struct sink *sink)
{
	struct trace_sink *trace = (struct trace_sink *)sink;

	for (size_t i = 0; i < THREAD_SLOTS; i++)
		free(trace->threads[i].name);
	values_free(&trace->entry.values);
	values_free(&trace->exit.values);
	free(trace);
}

struct sink *trace_sink_new(const struct sink *base)
{
	static const struct sink_ops ops = { .check = trace_check,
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
