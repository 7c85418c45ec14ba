#include "lib/pipeline/pipeline.h"

#include "decode.h"
#include "lib/base/clock.h"
#include "lib/output/console.h"
#include "lib/output/meta.h"
#include "lib/output/text.h"
#include "lib/pipeline/deferred.h"
#include "lib/stream/order.h"

/* How long a sample holds the stream up while its task has not returned to user mode. */
#define DEFERRED_PATIENCE NS_PER_SECOND

struct pipeline_state {
	const struct options *options;
	struct output *output;
	struct order order;
	struct decoder *decoder;
	struct deferred deferred;
	struct text_view *view;
	struct buffer scratch; /* under --text, the JSON line that the view is made from */
	struct buffer *line;   /* that, or the output itself */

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
	state->line = options->text ? &state->scratch : &output->w;
	state->line->int64_string = options->text || options->int64 == INT64_STRING;
	return pipeline;
}

static NOINLINE void print_as_text(struct pipeline *pipeline, struct bytes payload,
				   const struct trace_format *format)
{
	struct pipeline_state *state = pipeline->state;
	struct bytes line = { (u8 *)state->scratch.start, buffer_size(&state->scratch) };
	size_t width = 0;

	for (size_t i = 0; !state->view && i < pipeline->catalog.count; i++)
		if (!pipeline->catalog.sources[i]->hidden)
			width = max_u64(width, strlen(pipeline->catalog.sources[i]->name));
	if (!state->view)
		state->view = text_view_new(console_wants_colour(state->output->fd), width);
	text_view_line(state->view, line, payload, format, &state->output->w);
	state->scratch.pos = state->scratch.start;
}

static struct buffer *begin_meta(struct pipeline *pipeline, const char *type)
{
	struct buffer *w = pipeline->state->line;

	buffer_printf(w, "{\"type\":\"PERF2JSON_%s\",\"record\":{", type);
	return w;
}

static void end_meta(struct pipeline *pipeline)
{
	struct pipeline_state *state = pipeline->state;

	jsonw_close(state->line, '}');
	buffer_literal(state->line, "\"sample\":{},");
	if (state->options->tags) {
		jsonw_key(state->line, "tags");
		jsonw_value(state->line, state->options->tags);
	}
	jsonw_end_line(state->line);
	if (state->options->text)
		print_as_text(pipeline, (struct bytes){ 0 }, NULL);
	output_line_done(state->output);
}

static void print_warnings(struct pipeline *pipeline)
{
	for (struct error *warning; (warning = warnings_take(&pipeline->warnings));) {
		if (!pipeline->state->options->quiet)
			console_report(warning);
		if (pipeline->state->options->meta) {
			meta_error(begin_meta(pipeline, "WARNING"), warning);
			end_meta(pipeline);
		}
		error_free(warning);
	}
}

void pipeline_start(struct pipeline *pipeline, const struct pipeline_start *start)
{
	struct pipeline_state *state = pipeline->state;
	const struct options *options = state->options;

	if (!pipeline->symbolizer)
		pipeline->symbolizer = symbolizer_new(&start->symbols, &pipeline->warnings);
	state->decoder = decoder_new(&(struct decode_options){
		.catalog = &pipeline->catalog,
		.arch = start->arch,
		.symbolizer = pipeline->symbolizer,
		.tags = options->tags,
		.raw_fields = options->raw != RAW_BYTES,
		.raw_bytes = options->raw != RAW_FIELDS,
		.names = options->names,
		.symbols = options->symbols,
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
	decoder_set_origin(state->decoder, state->start.origin);
	if (options->meta) {
		meta_start(begin_meta(pipeline, "START"), &state->start);
		end_meta(pipeline);
	}
	print_warnings(pipeline);
	output_flush(state->output);
}

/*
 * An event that asks for build ids makes the kernel leave that mark on the same
 * mapping's record for other events too, though they get an inode.
 */
static inline void locate(const struct pipeline_state *state, const struct batch *batch,
			  const struct source *source, const u8 *data, struct record *rec)
{
	static const struct attr plain;

	record_locate(rec, source ? batch_attr(batch, source, data) : &plain, data);
	if (rec->type != PERF_RECORD_MMAP2 && rec->type != PERF_RECORD_MMAP)
		return;
	if (state->start.symbols.live && source &&
	    (rec->type == PERF_RECORD_MMAP || !(source->attr.flags & ATTR_BUILD_ID)))
		rec->misc &= ~PERF_RECORD_MISC_MMAP_BUILD_ID;
}

/* What must be known before its turn: files that may soon be gone, and deferred frames. */
static void preview(struct pipeline *pipeline, const struct batch *batch)
{
	for (size_t at = 0; at < batch->size; at += record_header_at(batch->data + at).size) {
		const u8 *data = batch->data + at;
		struct record rec;

		if (record_header_at(data).type == PERF_RECORD_SAMPLE)
			continue;
		locate(pipeline->state, batch, batch_source(batch, &pipeline->catalog, data), data,
		       &rec);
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
				       const struct record *rec)
{
	struct pipeline_state *state = pipeline->state;
	const struct source *source = next->source;

	if (unlikely(!state->start.origin && state->options->time == TIME_RELATIVE))
		decoder_set_origin(state->decoder, state->start.origin = next->time);
	count(pipeline, next, rec);
	if (!decoder_emit(state->decoder, source, rec, next->batch->synthetic, state->line))
		pipeline->tally.undecodable++;
	if (unlikely(state->options->text)) {
		bool dump =
			state->options->raw != RAW_FIELDS && rec->sample.fields & PERF_SAMPLE_RAW;

		print_as_text(pipeline, dump ? rec->sample.raw : (struct bytes){ 0 },
			      source ? source->format : NULL);
	}
	output_line_done(state->output);
}

/* Returns false if the record must wait, and all that follow it. */
static bool take_turn(struct pipeline *pipeline, const struct ordered *next, u64 limit)
{
	struct pipeline_state *state = pipeline->state;
	struct record rec;

	locate(state, next->batch, next->source, next->data, &rec);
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

	locate(state, batch, batch->like, batch->data, &rec);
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
	if (state->view)
		text_view_free(state->view);
	buffer_free(&state->scratch);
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

	output_flush(state->output);
	if (pipeline->ledger.abandoned || state->output->lines_dropped)
		count_abandoned(pipeline);
	if (!err && state->options->strict &&
	    (pipeline->ledger.lost || pipeline->ledger.is_uncounted || tally->undecodable))
		err = error_new(ERROR_LOSS,
				"--strict: %s%llu records were lost and %llu undecodable",
				pipeline->ledger.is_lower_bound ? "at least " : "",
				pipeline->ledger.lost, tally->undecodable);
	print_warnings(pipeline);
	if (state->options->meta && err && err->kind != ERROR_LOSS) {
		meta_error(begin_meta(pipeline, "ERROR"), err);
		end_meta(pipeline);
	}
	if (state->options->meta && started) {
		meta_summary(begin_meta(pipeline, "SUMMARY"), pipeline);
		end_meta(pipeline);
	}
	output_flush(state->output);
	if (started)
		report(pipeline);
	pipeline_free(pipeline);
	return err;
}
