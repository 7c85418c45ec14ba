/* --format perf.data: perf's file form if the output can be rewritten, and else its pipe form. */
#include "lib/host/cpu_model.h"
#include "lib/host/cpus.h"
#include "lib/host/limits.h"
#include "lib/output/sink.h"
#include "lib/perfdata/kernel.h"
#include "lib/perfdata/narrowing.h"

struct perfdata_sink {
	struct stage sink;
	const struct catalog *catalog;
	const struct header *recording; /* that is being converted, or null */
	struct translation translation;
	struct writer_header header;
	struct header_build_id kernel_build;
	char *cpu_name, *cpu_id;     /* of this machine, in a live run */
	struct strings command_line; /* in a live run */
	u64 end_time;
	bool is_file;
	struct file_header file;
	u64 data_size;
	u64 marked_size; /* the data size at the last round marker */
};

/* Under --exact, perf2json does not add the event that records mappings. */
static void warn_if_unmapped(const struct catalog *catalog, struct warnings *warnings)
{
	for (size_t i = 0; i < catalog->count; i++)
		if (catalog->sources[i]->attr.flags & (ATTR_MMAP | ATTR_MMAP2))
			return;
	if (catalog_has_addresses(catalog))
		error_hint(warnings_add(warnings, "no event records the mappings, "
						  "so perf will name no function of a program"),
			   "set mmap and comm in an attr that samples TID, or drop --exact");
}

static struct error *perfdata_check(struct stage *sink, const struct run_info *run)
{
	const struct output *output = sink->output;

	if (output->is_terminal)
		return error_hint(
			error_new(ERROR_REQUEST,
				  "--format perf.data is binary, and the output is a terminal"),
			"add -o perf.data, or pipe it to perf script -i -");
	if (sink->options->per)
		return error_hint(
			error_new(ERROR_REQUEST, "--per does not go with the format perf.data"),
			"a recording holds only each event's total; use json, csv or trace");
	if (!run->recording)
		warn_if_unmapped(run->catalog, sink->warnings);
	sink_warn_of_tags(sink);
	return output_check_fresh(output, "perf.data");
}

/* Brings ->header up to date, since a recording in a pipe may gain events and build ids. */
static void update_header(struct perfdata_sink *data)
{
	if (data->translation.source_count < data->catalog->count)
		translate_sources(&data->translation, data->catalog, data->sink.warnings);
	data->header.events = data->translation.events;
	data->header.event_count = data->translation.event_count;
	if (data->recording) {
		data->header.build_ids = data->recording->build_ids;
		data->header.build_id_count = data->recording->build_id_count;
	}
}

static NOINLINE void follow_header(struct perfdata_sink *data)
{
	struct writer_header before = data->header;
	struct buffer *w = &data->sink.output->w;

	update_header(data);
	if (data->is_file)
		return;
	if (data->header.event_count > before.event_count)
		writer_add_pipe_events(w, &data->header, before.event_count);
	writer_add_pipe_build_ids(w, &data->header, before.build_id_count);
}

static void perfdata_begin(struct stage *sink, const struct run_info *run)
{
	struct perfdata_sink *data = (struct perfdata_sink *)sink;
	const struct arch *arch = run->catalog->arch;
	struct buffer *w = &sink->output->w;

	data->catalog = run->catalog;
	data->recording = run->recording;
	data->is_file = output_can_rewrite(sink->output);
	if (!run->recording) {
		data->cpu_name = cpu_model_name();
		data->cpu_id = cpu_model_id();
		narrowing_write(run->catalog, &data->command_line);
	}
	data->header = (struct writer_header){
		.version = run->recording ? run->recording->version : OWN_VERSION_START VERSION,
		.cpu_name = run->recording ? run->recording->cpu_name : data->cpu_name,
		.cpu_id = run->recording ? run->recording->cpu_id : data->cpu_id,
		.command_line =
			run->recording ? &run->recording->command_line : &data->command_line,
		.hostname = run->hostname,
		.kernel = run->kernel,
		.machine = arch->name && *arch->name ? arch->name : NULL,
		.long_size = arch->long_size,
		.cpus_possible = run->recording ? run->recording->cpus_possible : cpus_possible(),
		.cpus_online = run->recording ? run->recording->cpus_online
					      : limits_of_host()->online_cpus,
		.clock_time = run->clock_time,
		.wall_time = run->wall_time,
		.build_ids = &data->kernel_build,
		.build_id_count = !run->recording && kernel_running_build(&data->kernel_build),
	};
	update_header(data);
	if (data->is_file)
		writer_begin_file(w, &data->header, &data->file);
	else
		writer_begin_pipe(w, &data->header);

	size_t start = buffer_size(w);

	if (!run->recording)
		kernel_add_mappings(w, &data->header.events[0]);

	/* With no data at all, a file would look unfinished. */
	writer_add_marker(w);
	data->data_size = data->marked_size = buffer_size(w) - start;
}

static void perfdata_record(struct stage *sink, struct record *rec)
{
	struct perfdata_sink *data = (struct perfdata_sink *)sink;
	struct buffer *w = &sink->output->w;

	if (unlikely(data->translation.source_count < data->catalog->count))
		follow_header(data);

	size_t start = buffer_size(w);

	if (!translate_record(&data->translation, rec, w))
		stage_leave_out(sink, rec, LEFT_OUT_LIMIT);
	data->data_size += buffer_size(w) - start;
	output_line_done(sink->output);
}

/*
 * Several of perf2json's own events may report the same FORK or EXIT. Keep only the one from the
 * event that also records COMM.
 */
static void perfdata_own_record(struct stage *sink, struct record *rec)
{
	bool is_task = rec->type == PERF_RECORD_FORK || rec->type == PERF_RECORD_EXIT;

	if (!is_task || rec->source->attr.flags & ATTR_COMM)
		perfdata_record(sink, rec);
}

/*
 * perf holds records back until the second FINISHED_ROUND after them. They are sorted already, so
 * write two markers at once.
 */
static void perfdata_tick(struct stage *sink, u64 time)
{
	struct perfdata_sink *data = (struct perfdata_sink *)sink;
	struct buffer *w = &sink->output->w;

	(void)time;
	if (sink->options->unordered || data->data_size == data->marked_size)
		return;
	follow_header(data);

	size_t start = buffer_size(w);

	writer_add_marker(w);
	writer_add_marker(w);
	data->marked_size = data->data_size += buffer_size(w) - start;
}

static void perfdata_gap(struct stage *sink, const struct gap *gap)
{
	struct perfdata_sink *data = (struct perfdata_sink *)sink;

	if (gap->to == GAP_FOR_EVER && (!data->end_time || gap->from < data->end_time))
		data->end_time = gap->from;
}

/*
 * Each event's total of loss, as perf record stores it: a LOST_SAMPLES with time 0. The totals may
 * not tell of more than the LOST records do, which end where --count was reached.
 */
static void add_loss_totals(struct perfdata_sink *data, struct buffer *w)
{
	const struct ledger *ledger = data->sink.ledger;
	u64 unclaimed = ledger->lost;

	for (size_t i = 0; i < data->catalog->count; i++) {
		const struct source *source = data->catalog->sources[i];
		const struct writer_event *event = translate_event_of(&data->translation, source);
		const struct attr *attr = &event->attr;
		u64 total = ledger_exact_total(ledger, source);

		if (!total || total > unclaimed || !source_is_listed(source) ||
		    !(attr->read_format & PERF_FORMAT_LOST) || !HAS_SAMPLED(attr, TIME) ||
		    !(attr->flags & ATTR_SAMPLE_ID_ALL))
			continue;
		unclaimed -= total;
		translate_made_up(event, PERF_RECORD_LOST_SAMPLES, 0,
				  (struct bytes){ (const u8 *)&total, sizeof(total) }, w);
	}
}

static void add_closing_records(struct perfdata_sink *data)
{
	static const u64 no_id_or_count[2];
	const struct ledger *ledger = data->sink.ledger;
	struct buffer *w = &data->sink.output->w;
	size_t start = buffer_size(w);

	add_loss_totals(data, w);

	/* perf warns of a lost chunk at any LOST record, and decode knows what this one means. */
	if (ledger->is_uncounted || (ledger->own_lost && !ledger->lost))
		translate_made_up(
			&data->header.events[0], PERF_RECORD_LOST, 0,
			(struct bytes){ (const u8 *)no_id_or_count, sizeof(no_id_or_count) }, w);
	if (data->end_time)
		writer_add_end_marker(w, data->end_time);
	data->data_size += buffer_size(w) - start;
}

static struct error *perfdata_end(struct stage *sink)
{
	struct perfdata_sink *data = (struct perfdata_sink *)sink;

	follow_header(data);
	add_closing_records(data);
	if (data->is_file) {
		writer_end_file(&sink->output->w, &data->header, &data->file, data->data_size);
		output_rewrite_start(sink->output,
				     (struct bytes){ (const u8 *)&data->file, sizeof(data->file) });
	} else {
		writer_end_pipe(&sink->output->w, &data->header);
	}
	if (!data->translation.too_large)
		return NULL;

	struct error *err = error_new(
		ERROR_DATA,
		"%llu records had no room for the id that a recording needs, and are in it as loss",
		data->translation.too_large);

	return error_hint(error_stage(err, STAGE_OUTPUT), "add IDENTIFIER to each sample_type");
}

static void perfdata_free(struct stage *sink)
{
	struct perfdata_sink *data = (struct perfdata_sink *)sink;

	translate_free(&data->translation);
	strings_free(&data->command_line);
	free(data->cpu_name);
	free(data->cpu_id);
	free(sink);
}

struct stage *perfdata_sink_new(const struct stage *base)
{
	static const struct stage_ops ops = { .check = perfdata_check,
					      .begin = perfdata_begin,
					      .record = perfdata_record,
					      .own_record = perfdata_own_record,
					      .tick = perfdata_tick,
					      .gap = perfdata_gap,
					      .end = perfdata_end,
					      .free = perfdata_free };
	struct perfdata_sink *data = mem_alloc(sizeof(*data));

	data->sink = *base;
	data->sink.ops = &ops;
	data->sink.needs = 0;
	return &data->sink;
}
