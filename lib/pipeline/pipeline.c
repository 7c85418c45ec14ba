#include "lib/pipeline/pipeline.h"

#include "decode.h"
#include "lib/base/clock.h"
#include "lib/output/console.h"
#include "lib/pipeline/deferred.h"
#include "lib/pipeline/notes.h"
#include "lib/stream/order.h"

/* How long a sample holds the stream up while its task has not returned to user mode. */
#define DEFERRED_PATIENCE NS_PER_SECOND

struct pipeline_state {
	const struct options *options;
	struct output *output;
	struct order order;
	struct decoder *decoder;
	struct deferred deferred;
	struct sink *sink;
	struct pipeline_start start;
	u64 started_at;
	u64 time; /* the latest that has been printed */
};

struct pipeline *pipeline_new(const struct options *options, struct output *output)
{
	struct pipeline *pipeline = mem_alloc(sizeof(*pipeline));
	struct pipeline_state *state = pipeline->state = mem_alloc(sizeof(*state));

	state->options = options;
	state->output = output;
	state->order.unordered = options->unordered;
	state->sink = sink_new(options, output, &pipeline->warnings);
	return pipeline;
}

void pipeline_note(struct pipeline *pipeline, const struct note *note)
{
	struct sink *sink = pipeline->state->sink;

	if (sink->ops->note)
		sink->ops->note(sink, note);
}

/* Prints the object in @members under --meta, and frees it. */
static void print_meta(struct pipeline *pipeline, const char *type, struct values *members)
{
	const struct options *options = pipeline->state->options;

	/* A matrix goes on past a refused variant, so only this line would tell of it. */
	if (options->meta || (options->variant && !strcmp(type, "ERROR")))
		pipeline_note(pipeline, &(struct note){ type, .members = members->items });
	values_free(members);
}

static void print_warnings(struct pipeline *pipeline)
{
	struct values members = { 0 };

	for (struct error *warning; (warning = warnings_take(&pipeline->warnings));) {
		if (!pipeline->state->options->quiet)
			console_report(warning);
		notes_describe_error(warning, &members);
		print_meta(pipeline, "WARNING", &members);
		error_free(warning);
	}
}

static const char *find_kernel_symbol(void *symbolizer, u64 address, u64 *offset)
{
	return symbolizer_kernel(symbolizer, address, offset);
}

static void begin_sink(struct pipeline *pipeline)
{
	const struct pipeline_start *start = &pipeline->state->start;
	struct sink *sink = pipeline->state->sink;
	const struct run_info run = {
		.catalog = &pipeline->catalog,
		.kernel = start->kernel,
		.hostname = start->hostname,
		.recording = start->recording,
		.clock_time = start->clock_time,
		.wall_time = start->wall_time,
	};

	sink->style.origin = start->origin;
	if (sink->ops->begin)
		sink->ops->begin(sink, &run);
}

void pipeline_start(struct pipeline *pipeline, const struct pipeline_start *start)
{
	struct pipeline_state *state = pipeline->state;
	const struct options *options = state->options;
	struct values members = { 0 };

	if (!pipeline->symbolizer)
		pipeline->symbolizer = symbolizer_new(&start->symbols, &pipeline->warnings);
	pipeline->catalog.arch = start->arch;
	state->decoder = decoder_new(&(struct decode_options){
		.catalog = &pipeline->catalog,
		.raw_fields = options->raw != RAW_BYTES,
		.raw_bytes = options->raw != RAW_FIELDS,
		.names = options->names,
		.live = start->symbols.live,
		.kernel = { find_kernel_symbol, pipeline->symbolizer },
	});
	state->started_at = clock_now();
	state->start = *start;
	if (options->time != TIME_RELATIVE)
		state->start.origin = 0;
	if (options->symbols && options->unordered)
		error_hint(warnings_add(&pipeline->warnings,
					"without time order, a sample may come before its mapping, "
					"and its names may be null or stale"),
			   "drop --unordered");
	if (output_begin(state->output))
		error_hint(warnings_add(&pipeline->warnings,
					"the output file ended in a torn line, "
					"which is now on a line of its own"),
			   "read past it with jq -R 'fromjson? // empty'");
	begin_sink(pipeline);
	notes_describe_start(&state->start, &members);
	print_meta(pipeline, "START", &members);
	print_warnings(pipeline);
	output_flush(state->output);
}

/* What must be known before its turn: files that may soon be gone, and deferred frames. */
static void preview(struct pipeline *pipeline, const struct batch *batch)
{
	for (size_t at = 0; at < batch->size; at += record_header_at(batch->data + at).size) {
		const u8 *data = batch->data + at;
		struct record rec;

		if (record_header_at(data).type == PERF_RECORD_SAMPLE)
			continue;
		decoder_decode(pipeline->state->decoder,
			       batch_source(batch, &pipeline->catalog, data), data,
			       batch->synthetic, &rec);
		if (rec.type == PERF_RECORD_CALLCHAIN_DEFERRED)
			deferred_add(&pipeline->state->deferred, &rec);
		else
			symbolizer_preview(pipeline->symbolizer, &rec);
	}
}

void pipeline_add(struct pipeline *pipeline, struct batch *batch)
{
	if (pipeline->state->options->symbols)
		preview(pipeline, batch);
	order_add(&pipeline->state->order, &pipeline->catalog, batch);
	pipeline->newest = pipeline->state->order.newest;
}

static bool count_is_reached(const struct pipeline *pipeline)
{
	u64 count = pipeline->state->options->count;

	return count && pipeline->tally.samples >= count;
}

/* Shows a record that is not a sample to those who follow them. Returns whether to print it. */
static NOINLINE bool observe(struct pipeline *pipeline, const struct ordered *next,
			     const struct record *rec)
{
	struct pipeline_state *state = pipeline->state;
	struct source *source = next->source;

	if (state->options->symbols && rec->type == PERF_RECORD_CALLCHAIN_DEFERRED)
		deferred_forget(&state->deferred, rec);
	else if (state->options->symbols)
		symbolizer_observe(pipeline->symbolizer, rec);
	if (source && source->warn_at_fork && rec->type == PERF_RECORD_FORK)
		error_hint(warnings_add(&pipeline->warnings, "%s", TAKE(source->warn_at_fork)),
			   "%s", source->hint_at_fork);

	if (rec->type == PERF_RECORD_LOST && !next->batch->synthetic)
		ledger_note_reported(&pipeline->ledger, next->batch->ring, record_lost(rec));

	/* Past --count, only totals matter, and loss that may have begun before it. */
	if (record_lost(rec))
		return !count_is_reached(pipeline) || next->previous_time < state->time;
	if (count_is_reached(pipeline))
		return next->batch->synthetic && rec->type == PERF_RECORD_READ;
	if (source && rec->type == PERF_RECORD_CALLCHAIN_DEFERRED)
		return source->asked.flags & ATTR_DEFER_OUTPUT || !state->start.symbols.live;
	return !source || !source->hidden;
}

static inline void count(struct pipeline *pipeline, const struct ordered *next,
			 const struct record *rec)
{
	struct pipeline_state *state = pipeline->state;
	struct tally *tally = &pipeline->tally;
	struct source *source = next->source;

	tally->records++;
	if (next->timed && next->time < state->time)
		tally->late += next->time && !next->batch->replayed && !state->order.unordered;
	else if (!count_is_reached(pipeline))
		state->time = next->time;

	if (rec->type == PERF_RECORD_SAMPLE) {
		tally->samples++;
		if (source)
			source->samples++;
		return;
	}
	tally->throttled += rec->type == PERF_RECORD_THROTTLE;
	if (!record_lost(rec))
		return;

	/* In a shared ring, the id of a LOST is only that of the event that wrote next. */
	bool is_own = rec->type != PERF_RECORD_LOST || next->batch->exclusive ||
		      pipeline->catalog.count == 1;

	ledger_note_printed(&pipeline->ledger, rec,
			    is_own && !next->batch->synthetic ? source : NULL);
}

static ALWAYS_INLINE void print_record(struct pipeline *pipeline, const struct ordered *next,
				       struct record *rec)
{
	struct pipeline_state *state = pipeline->state;
	const struct options *options = state->options;

	if (unlikely(options->time == TIME_RELATIVE && !state->sink->style.origin))
		state->sink->style.origin = next->time;
	count(pipeline, next, rec);
	pipeline->tally.undecodable += !!rec->error;
	if (options->names)
		decoder_add_names(state->decoder, rec);
	if (options->symbols && rec->type == PERF_RECORD_SAMPLE && rec->source)
		symbolizer_annotate(pipeline->symbolizer, rec);
	state->sink->ops->record(state->sink, rec);
}

/* Returns false if the record must wait, and all that follow it. */
static bool take_turn(struct pipeline *pipeline, const struct ordered *next, u64 limit)
{
	struct pipeline_state *state = pipeline->state;
	struct record rec;

	decoder_decode(state->decoder, next->source, next->data, next->batch->synthetic, &rec);
	if (rec.type != PERF_RECORD_SAMPLE ? !observe(pipeline, next, &rec)
					   : count_is_reached(pipeline))
		return true;
	if (unlikely(output_is_hurried(state->output))) {
		ledger_add_abandoned(&pipeline->ledger, max_u64(record_lost(&rec), 1));
		return true;
	}
	if (state->options->symbols && next->source &&
	    next->source->attr.flags & ATTR_DEFER_OUTPUT &&
	    !deferred_join(&state->deferred, &rec.sample) && limit != PIPELINE_EVERYTHING &&
	    max_u64(pipeline->newest, pipeline->now) - next->time < DEFERRED_PATIENCE)
		return false;
	print_record(pipeline, next, &rec);
	return true;
}

void pipeline_release(struct pipeline *pipeline, u64 time)
{
	struct pipeline_state *state = pipeline->state;
	struct ordered next;

	while (order_peek(&state->order, time, &next)) {
		bool reader_left = state->output->ended && !output_is_hurried(state->output);

		if (!reader_left && !take_turn(pipeline, &next, time))
			break;
		order_pop(&state->order);
	}
	print_warnings(pipeline);
	output_flush(state->output);
}

void pipeline_add_unreported_loss(struct pipeline *pipeline, u64 time)
{
	for (size_t ring = 0; ring <= pipeline->ledger.ring_count; ring++) {
		u64 count = ledger_unreported(&pipeline->ledger, ring);
		struct synthetic lost = { .time = time };

		if (!count)
			continue;
		synthetic_lost(&lost, 0, count);

		struct batch *batch = batch_of_synthetic(pipeline->catalog.sources[0], &lost);

		batch->ring = ring;
		pipeline_add(pipeline, batch);
	}
}

bool pipeline_is_done(const struct pipeline *pipeline)
{
	return count_is_reached(pipeline) || pipeline->state->output->ended;
}

bool pipeline_is_hurried(const struct pipeline *pipeline)
{
	return output_is_hurried(pipeline->state->output);
}

/* What a second Ctrl-C left unprinted is loss like any other. */
static void count_abandoned(struct pipeline *pipeline)
{
	struct pipeline_state *state = pipeline->state;
	struct synthetic lost = { .time = max_u64(pipeline->newest, 1) };
	u64 unwritten = state->output->lines_dropped;
	struct record rec;

	ledger_add_abandoned(&pipeline->ledger, unwritten);
	pipeline->tally.records -= min_u64(unwritten, pipeline->tally.records);
	pipeline->tally.samples -= min_u64(unwritten, pipeline->tally.samples);
	synthetic_lost(&lost, 0, pipeline->ledger.abandoned);

	AUTO_FREE struct batch *batch = batch_of_synthetic(pipeline->catalog.sources[0], &lost);

	decoder_decode(state->decoder, batch->like, batch->data, true, &rec);
	print_record(pipeline, &(struct ordered){ batch->data, batch, batch->like }, &rec);
}

static void report(const struct pipeline *pipeline)
{
	const struct pipeline_state *state = pipeline->state;
	const struct tally *tally = &pipeline->tally;
	u64 dropped = pipeline->ledger.lost - pipeline->ledger.abandoned;

	if (pipeline->ledger.abandoned)
		console_note("abandoned %llu records that had not been printed",
			     pipeline->ledger.abandoned);
	if (state->options->quiet)
		return;
	if (dropped)
		console_note("lost %s%llu records%s",
			     pipeline->ledger.is_lower_bound ? "at least " : "", dropped,
			     pipeline->loss_advice ? pipeline->loss_advice : "");
	if (tally->undecodable)
		console_note("%llu records did not fit their layout; their lines have \"error\"",
			     tally->undecodable);
	if (console_wants_status(state->output->fd))
		console_note("%llu records, %llu samples, %llu lost%s, %llu late, in %.1f s",
			     tally->records, tally->samples, pipeline->ledger.lost,
			     pipeline->ledger.is_lower_bound ? " (a lower bound)" : "", tally->late,
			     (double)(clock_now() - state->started_at) / NS_PER_SECOND);
}

static void pipeline_free(struct pipeline *pipeline)
{
	struct pipeline_state *state = pipeline->state;

	order_free(&state->order);
	decoder_free(state->decoder);
	deferred_free(&state->deferred);
	state->sink->ops->free(state->sink);
	if (pipeline->symbolizer)
		symbolizer_free(pipeline->symbolizer);
	catalog_free(&pipeline->catalog);
	ledger_free(&pipeline->ledger);
	free(state);
	free(pipeline);
}

struct error *pipeline_close(struct pipeline *pipeline, struct error *err)
{
	struct pipeline_state *state = pipeline->state;
	const struct tally *tally = &pipeline->tally;
	bool started = state->decoder;
	struct values members = { 0 };

	output_flush(state->output);
	if (pipeline->ledger.abandoned || state->output->lines_dropped)
		count_abandoned(pipeline);

	AUTO_ERROR struct error *unfinished =
		started && state->sink->ops->end ? state->sink->ops->end(state->sink) : NULL;

	err = err ?: TAKE(unfinished);
	if (!err && state->options->strict &&
	    (pipeline->ledger.lost || pipeline->ledger.is_uncounted || tally->undecodable))
		err = error_new(ERROR_LOSS,
				"--strict: %s%llu records were lost and %llu undecodable",
				pipeline->ledger.is_lower_bound ? "at least " : "",
				pipeline->ledger.lost, tally->undecodable);
	print_warnings(pipeline);
	if (err && err->kind != ERROR_LOSS) {
		notes_describe_error(err, &members);
		print_meta(pipeline, "ERROR", &members);
	}
	if (started) {
		notes_describe_summary(pipeline, &members);
		print_meta(pipeline, "SUMMARY", &members);
	}
	output_flush(state->output);
	if (started)
		report(pipeline);
	pipeline_free(pipeline);
	return err;
}
