/* perf2json decode: the records of a perf.data recording, through the pipeline of a live run. */
#include <signal.h>

#include "attr_parse.h"
#include "cmd/cmd.h"
#include "lib/base/clock.h"
#include "lib/output/console.h"
#include "lib/perfdata/kernel.h"
#include "lib/perfdata/rounds.h"
#include "lib/pipeline/pipeline.h"
#include "lib/replay/loss.h"

#define PROGRESS_NS (250 * NS_PER_MS)

/* Ctrl-C reaches a perf at the other end of the pipe too, which then has a last round to write. */
#define LAST_WORDS_NS (2 * NS_PER_SECOND)

struct decoding {
	const struct options *options;
	struct pipeline *pipeline;
	struct reader reader;
	struct rounds rounds;
	bool loss_is_uncertain; /* see loss_sift() */
	bool started;
	size_t build_ids;  /* how many of the header's the symbolizer has */
	u64 next_progress; /* 0 if none is shown */
	u64 deadline;	   /* 0 until a signal has come */
};

static volatile sig_atomic_t interrupted;

static void on_signal(int number)
{
	interrupted = number;
}

/* The first signal ends the stream in good order, and a second ends the process. */
static void catch_signal(int number)
{
	struct sigaction action;

	if (sigaction(number, NULL, &action) || action.sa_handler == SIG_IGN)
		return;
	action = (struct sigaction){ .sa_handler = on_signal,
				     .sa_flags = SA_RESETHAND | SA_RESTART };
	sigaction(number, &action, NULL);
}

static bool should_stop(struct decoding *d)
{
	if (pipeline_is_done(d->pipeline))
		return true;
	if (!interrupted)
		return false;
	if (!d->deadline)
		d->deadline = clock_now() + (d->reader.walker.in.seekable ? 0 : LAST_WORDS_NS);
	if (clock_now() < d->deadline)
		return false;
	warnings_add(&d->pipeline->warnings, "interrupted at byte %llu of %s",
		     d->reader.walker.in.offset, d->reader.walker.name);
	return true;
}

static void add_source(struct decoding *d, size_t index)
{
	const struct header *header = &d->reader.header;
	const struct header_event *event = &header->events[index];
	struct catalog *catalog = &d->pipeline->catalog;
	AUTO_FREE char *name = header_event_name(header, index);
	struct source *source = catalog_add(catalog, name, &event->attr);
	size_t leader = header_event_leader(header, index);

	for (size_t i = 0; i < event->id_count; i++)
		catalog_add_id(catalog, source, event->ids[i]);
	if (leader != index)
		source_join(catalog->sources[leader], source);
	source->format = header_event_format(header, index);
}

static void warn_about_events(struct decoding *d)
{
	const struct catalog *catalog = &d->pipeline->catalog;
	struct warnings *warnings = &d->pipeline->warnings;
	const struct source *bare = NULL;
	size_t bare_count = 0;

	for (size_t i = catalog->count; i--;) {
		const struct source *source = catalog->sources[i];

		if (source->attr.type == PERF_TYPE_TRACEPOINT && !source->format &&
		    source->attr.sample_type & PERF_SAMPLE_RAW) {
			bare = source;
			bare_count++;
		}
	}
	if (bare)
		warnings_add(
			warnings,
			"the recording has no format for %s%s, so payloads are printed as bytes",
			bare->name, bare_count > 1 ? " and other tracepoints" : "");
	if (catalog->count > 1 &&
	    !(catalog->sources[0]->attr.sample_type & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER)))
		warnings_add(warnings, "the records carry no event id, so all are put down to %s",
			     catalog->sources[0]->name);
}

static void start(struct decoding *d, const struct batch *first)
{
	const struct header *header = &d->reader.header;
	const struct catalog *catalog = &d->pipeline->catalog;
	AUTO_JSON json_t *events = json_array();
	struct pipeline_start start = {
		.kernel = header->kernel,
		.hostname = header->hostname,
		.arch = header->arch,
		.events = events,
		.clock_time = header->clock_time,
		.wall_time = header->wall_time,
		.origin = header->clock_time, /* perf reads the clocks as it starts */
	};

	for (size_t i = 0; i < catalog->count; i++) {
		const struct source *source = catalog->sources[i];

		json_array_append_new(events,
				      json_pack("{so so}", "name", json_text(source->name), "attr",
						attr_to_json(&source->attr, header->arch)));
	}

	/* Only --symbols follows the mapping records, which tell how far the kernel has moved. */
	if (first && (d->options->symbols || d->options->names))
		start.symbols.same_kernel = kernel_is_running(
			header, (struct bytes){ first->data, first->size }, d->options->symbols);
	warn_about_events(d);
	pipeline_start(d->pipeline, &start);
	d->started = true;
}

/* A pipe's header comes before its first batch, but may grow later. @batch may be null. */
static void follow_header(struct decoding *d, const struct batch *batch)
{
	const struct header *header = &d->reader.header;

	for (size_t i = d->pipeline->catalog.count; i < header->event_count; i++)
		add_source(d, i);
	if (!d->started)
		start(d, batch);
	for (; d->pipeline->symbolizer && d->build_ids < header->build_id_count; d->build_ids++) {
		const struct header_build_id *entry = &header->build_ids[d->build_ids];

		symbolizer_expect(d->pipeline->symbolizer, entry->path,
				  (struct bytes){ entry->id, entry->size });
	}
}

static void add_batch(struct decoding *d, struct batch *batch)
{
	follow_header(d, batch);
	batch->like = d->pipeline->catalog.sources[0];

	/* perf may list no ids for an only event. */
	batch->exclusive = d->pipeline->catalog.count == 1;
	if (d->reader.walker.kernel_types & BIT(PERF_RECORD_LOST_SAMPLES))
		d->loss_is_uncertain |=
			loss_sift(&d->pipeline->ledger, batch, &d->pipeline->catalog);
	pipeline_add(d->pipeline, batch);
}

static void show_progress(struct decoding *d)
{
	u64 done = walker_progress(&d->reader.walker), total = d->reader.layout.total;
	u64 records = d->pipeline->tally.records;

	if (!d->next_progress || clock_now() < d->next_progress)
		return;
	d->next_progress = clock_now() + PROGRESS_NS;
	if (total)
		console_status("%llu%% of %llu MiB, %llu records", done * 100 / total, total >> 20,
			       records);
	else
		console_status("%llu MiB, %llu records", done >> 20, records);
}

static void release(struct decoding *d, enum reader_stop stop)
{
	struct pipeline *pipeline = d->pipeline;

	if (d->options->unordered)
		pipeline_release(pipeline, PIPELINE_EVERYTHING);
	else if (rounds_advance(&d->rounds, &d->reader, stop, &pipeline->catalog, pipeline->newest))
		pipeline_release(pipeline, d->rounds.time);
}

static struct error *print_records(struct decoding *d)
{
	for (;;) {
		enum reader_stop stop;
		struct batch *batch;
		struct error *err = reader_next(&d->reader, &batch, &stop);

		if (batch)
			add_batch(d, batch);
		if (stop == READER_END)
			return err;
		if (d->started)
			release(d, stop);
		if (should_stop(d))
			return NULL;
		show_progress(d);
	}
}

static void explain_loss(struct decoding *d)
{
	struct pipeline *pipeline = d->pipeline;
	u64 reported = ledger_reported(&pipeline->ledger),
	    totals = ledger_totals(&pipeline->ledger);

	/* The kernel's LOST_SAMPLES come from the hardware, which no larger ring would help. */
	pipeline->loss_advice = reported || totals
					? " while recording; give perf record a larger -m"
					: " while recording";
	if (!reported || !pipeline->ledger.lost)
		return;
	if (d->loss_is_uncertain)
		error_hint(
			warnings_add(&pipeline->warnings,
				     "loss may be counted twice: the LOST_SAMPLES records may be "
				     "perf's closing totals, which repeat the LOST records"),
			"record with perf record -T, since timestamps tell them apart");
	else if (totals < reported)
		ledger_mark_lower_bound(&pipeline->ledger);
}

static void finish(struct decoding *d)
{
	if (!d->reader.header.event_count)
		return;
	follow_header(d, NULL);
	pipeline_release(d->pipeline, PIPELINE_EVERYTHING);
	pipeline_add_unreported_loss(d->pipeline, d->pipeline->newest);
	pipeline_release(d->pipeline, PIPELINE_EVERYTHING);
	explain_loss(d);
}

static struct error *check_usage(struct invocation *call)
{
	if (call->operands.count != 1)
		return error_hint(error_new(ERROR_REQUEST, "decode takes one file, not %zu",
					    call->operands.count),
				  "run perf2json decode perf.data, or give - to read stdin");

	const char *path = call->operands.items[0];

	if (!strcmp(path, "-") && isatty(STDIN_FILENO))
		return error_hint(error_new(ERROR_REQUEST, "stdin is a terminal, not a recording"),
				  "run perf record -o - ... | perf2json decode -");
	return options_spare_input(&call->options, path, "recording");
}

struct error *cmd_decode(struct invocation *call)
{
	struct error *err = check_usage(call);

	if (!err)
		err = invocation_pipeline(call);
	if (err)
		return err;

	struct decoding d = { .options = &call->options, .pipeline = call->pipeline };

	err = reader_open(&d.reader, call->operands.items[0], &d.pipeline->warnings);
	if (!err) {
		if (!d.options->quiet && console_wants_status(call->output->fd))
			d.next_progress = clock_now() + PROGRESS_NS;
		catch_signal(SIGINT);
		catch_signal(SIGTERM);
		err = print_records(&d);
		finish(&d);
		console_status_clear();
	}

	/* The pipeline refers to the header's formats until it is closed. */
	err = invocation_finish(call, err);
	rounds_free(&d.rounds);
	reader_close(&d.reader);
	return err;
}
