/* Puts records in time order, decodes and counts each one, and gives it to the first stage. */
#include "lib/filter/tasks.h"
#include "lib/pipeline/state.h"
#include "lib/pipeline/throttle.h"
#include "lib/stream/left_stacks.h"

/* The longest time from stamping a live record to reading it. Ticks lag the clock by this much. */
#define TICK_DELAY (100 * NS_PER_MS)

/* The longest that a sample, and all records after it, wait for its deferred user callchain. */
#define DEFERRED_PATIENCE NS_PER_SECOND

/* Before @batch is sorted: open mapped files while they exist, and store deferred callchains. */
static void preview(struct pipeline *pipeline, const struct batch *batch)
{
	for (size_t at = 0; at < batch->size; at += record_header_at(batch->data + at).size) {
		const u8 *data = batch->data + at;
		struct record rec;

		if (record_header_at(data).type == PERF_RECORD_SAMPLE)
			continue;
		decoder_decode(pipeline->state->lookups.decoder,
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
	if (pipeline->state->refusal) {
		batch_free(batch);
		return;
	}
	if (batch->aux_stream) {
		aux_bytes_add(&pipeline->aux, batch, &pipeline->ledger, &pipeline->warnings);
		return;
	}
	if (pipeline->state->options->symbols)
		preview(pipeline, batch);
	if (options_pair(pipeline->state->options))
		gaps_find(&pipeline->state->gaps, &pipeline->catalog, batch,
			  pipeline->state->start.recording);
	order_add(&pipeline->state->order, &pipeline->catalog, batch);
	pipeline->newest = pipeline->state->order.newest;
}

void pipeline_add_gap(struct pipeline *pipeline, struct gap gap)
{
	if (gap.to == GAP_FOR_EVER)
		pipeline->state->end = gap.from;
	if (gap.to == GAP_FOR_EVER || options_pair(pipeline->state->options))
		gaps_add(&pipeline->state->gaps, gap);
}

/* Gives the stages each gap that begins before @time. */
static inline void announce_gaps(struct pipeline_state *state, u64 time)
{
	for (struct gap gap; gaps_take(&state->gaps, time, &gap);)
		chain_gap(state->chain, &gap);
}

/* If records were left unprinted, nothing is known of the time after the last printed one. */
void pipeline_end_gaps(struct pipeline *pipeline)
{
	struct pipeline_state *state = pipeline->state;
	bool is_cut_short = pipeline_is_done(pipeline) || pipeline_is_hurried(pipeline);

	pipeline_add_gap(
		pipeline,
		(struct gap){ is_cut_short ? state->time : max_u64(pipeline->newest, state->end),
			      GAP_FOR_EVER });
	announce_gaps(state, GAP_FOR_EVER);
}

/* False for a record that the kernel wrote only for an event or flag that perf2json added. */
static bool is_asked_for(const struct record *rec, bool live)
{
	const struct source *source = rec->source;

	if (rec->type == PERF_RECORD_CALLCHAIN_DEFERRED)
		return source->asked.flags & ATTR_DEFER_OUTPUT || !live;
	if (rec->type == PERF_RECORD_LOST && live && !rec->error)
		return false; /* with a count of 0: only perf2json's own events lost records */
	if (rec->type == PERF_RECORD_CGROUP && live && !(source->asked.flags & ATTR_CGROUP))
		return false;
	return !source->hidden;
}

static void refuse_new_thread(struct pipeline_state *state, const struct record *fork)
{
	if (value_member(fork->members, "pid")->number ==
	    value_member(fork->members, "ppid")->number)
		state->refusal =
			filter_later_thread_error((s32)value_member(fork->members, "tid")->number);
}

/* Learns what it can from @rec, which is not a sample. Returns whether @rec gets a line. */
static NOINLINE bool observe(struct pipeline *pipeline, const struct ordered *next,
			     struct record *rec)
{
	struct pipeline_state *state = pipeline->state;
	struct source *source = next->source;

	if (state->options->symbols && rec->type == PERF_RECORD_CALLCHAIN_DEFERRED)
		deferred_forget(&state->deferred, rec);
	decoder_observe(state->lookups.decoder, rec);
	if (source && source->warn_at_fork && rec->type == PERF_RECORD_FORK)
		error_hint(warnings_add(&pipeline->warnings, "%s", TAKE(source->warn_at_fork)),
			   "%s", source->hint_at_fork);
	if (source && source->forbids_threads && rec->type == PERF_RECORD_FORK && !rec->error &&
	    !state->count_is_reached)
		refuse_new_thread(state, rec);

	if (rec->type == PERF_RECORD_LOST && !next->batch->synthetic)
		ledger_note_reported(&pipeline->ledger, next->batch->ring, record_lost(rec));

	if (record_lost(rec))
		probe_hits_forget(&state->probe_hits);

	/* After --count is reached, print only final counts, and loss from before the last line. */
	if (record_lost(rec))
		return !state->count_is_reached || next->previous_time < state->time;
	if (state->count_is_reached)
		return next->batch->synthetic && rec->type == PERF_RECORD_READ;
	if (!source || is_asked_for(rec, state->start.symbols.live))
		return true;
	chain_own_record(state->chain, rec);
	return false;
}

static inline void count(struct pipeline *pipeline, const struct ordered *next, bool is_sample)
{
	struct pipeline_state *state = pipeline->state;
	struct tally *tally = &pipeline->tally;

	tally->records++;
	if (next->timed && next->time < state->time)
		tally->late += next->time && !next->batch->replayed && !state->order.unordered;
	else if (!state->count_is_reached)
		state->time = next->time;
	tally->samples += is_sample;
	if (next->source)
		next->source->samples += is_sample;
}

/* Notes the throttling or loss that @rec tells of, if any. */
static void count_trouble(struct pipeline *pipeline, const struct ordered *next,
			  const struct record *rec)
{
	if (rec->type == PERF_RECORD_THROTTLE)
		throttle_note(pipeline, rec, !pipeline->state->start.recording);
	if (rec->type == PERF_RECORD_THROTTLE || rec->type == PERF_RECORD_UNTHROTTLE)
		throttle_add_gap(pipeline, rec, next->time);
	if (!record_lost(rec))
		return;

	/* In a shared ring, a LOST has the id of the next event to write, not the loser's. */
	bool is_own = rec->type != PERF_RECORD_LOST || next->batch->exclusive ||
		      pipeline->catalog.count == 1;

	ledger_note_printed(&pipeline->ledger, rec,
			    is_own && !next->batch->synthetic ? next->source : NULL);
}

static inline bool lacks_origin(const struct pipeline_state *state)
{
	return state->options->time == TIME_RELATIVE && !state->chain->style.origin;
}

static ALWAYS_INLINE void print_record(struct pipeline *pipeline, const struct ordered *next,
				       struct record *rec)
{
	struct pipeline_state *state = pipeline->state;

	if (unlikely(lacks_origin(state)))
		chain_set_origin(state->chain, next->time);
	count(pipeline, next, rec->type == PERF_RECORD_SAMPLE);
	if (rec->type != PERF_RECORD_SAMPLE)
		count_trouble(pipeline, next, rec);
	pipeline->tally.undecodable += !!rec->error;
	chain_record(state->chain, rec);
}

/* Decodes and prints @next. Returns false if it must wait for a callchain or AUX bytes. */
static ALWAYS_INLINE bool take_record(struct pipeline *pipeline, const struct ordered *next,
				      u64 limit)
{
	struct pipeline_state *state = pipeline->state;
	const u8 *data = next->data;
	struct record rec;

	if (unlikely(state->gaps.count) && !output_is_hurried(state->output))
		announce_gaps(state, next->time);
	if (unlikely(next->source && next->source->points) &&
	    record_header_at(data).type == PERF_RECORD_SAMPLE &&
	    !(data = probe_hits_take(&state->probe_hits, next->source, data)))
		return true;
	decoder_decode(state->lookups.decoder, next->source, data, next->batch->synthetic, &rec);
	if (rec.type != PERF_RECORD_SAMPLE ? !observe(pipeline, next, &rec)
					   : state->count_is_reached)
		return true;
	if (next->batch->stacks.size)
		left_stacks_restore(next->batch, &rec);
	if (unlikely(output_is_hurried(state->output))) {
		ledger_add_abandoned(&pipeline->ledger, max_u64(record_lost(&rec), 1));
		return true;
	}
	if (unlikely(rec.type == PERF_RECORD_AUX) &&
	    !aux_bytes_join(&pipeline->aux, &rec, next->batch->ring, &pipeline->ledger,
			    &pipeline->warnings))
		return false;
	if (state->options->symbols && next->source &&
	    next->source->attr.flags & ATTR_DEFER_OUTPUT &&
	    !deferred_join(&state->deferred, &rec.sample) && limit != PIPELINE_EVERYTHING &&
	    max_u64(pipeline->newest, pipeline->now) - next->time < DEFERRED_PATIENCE)
		return false;
	print_record(pipeline, next, &rec);
	return true;
}

/*
 * Prints the next records, up to @limit, for as long as they are samples that need no decoding. It
 * stops wherever take_record() would have more to do than to count a sample and print it.
 */
static NOINLINE void repeat_samples(struct pipeline *pipeline, u64 limit)
{
	struct pipeline_state *state = pipeline->state;

	if (state->gaps.count || state->refusal || state->count_is_reached || lacks_origin(state))
		return;
	while (!output_is_hurried(state->output)) {
		struct order_span span = order_peek_span(&state->order, limit);
		size_t printed = chain_repeat(state->chain, &span);

		if (!printed)
			return;
		for (size_t i = 0; i < printed; i++) {
			struct ordered sample = order_item_record(span.batch, &span.next[i]);

			count(pipeline, &sample, true);
		}
		order_pop_span(&state->order, printed);
	}
}

/* The time up to which a live run's records have all been printed. */
static u64 settled_time(const struct pipeline *pipeline)
{
	u64 time = max_u64(pipeline->now, TICK_DELAY) - TICK_DELAY;
	struct ordered next;

	return order_peek(&pipeline->state->order, time, &next) ? min_u64(time, next.time) : time;
}

void pipeline_release(struct pipeline *pipeline, u64 time)
{
	struct pipeline_state *state = pipeline->state;
	struct ordered next;

	while (order_peek(&state->order, time, &next)) {
		bool reader_left = state->output->ended && !output_is_hurried(state->output);

		if (!reader_left && !state->refusal && !take_record(pipeline, &next, time))
			break;
		order_pop(&state->order);
		if (chain_can_repeat(state->chain))
			repeat_samples(pipeline, time);
	}
	if (state->lookups.decoder)
		chain_tick(state->chain, settled_time(pipeline));
	pipeline_print_warnings(pipeline);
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
	return pipeline->state->count_is_reached || pipeline->state->output->ended ||
	       pipeline->state->refusal;
}

bool pipeline_is_hurried(const struct pipeline *pipeline)
{
	return output_is_hurried(pipeline->state->output);
}

/* Lines that the output dropped were counted as printed, so they are taken off the tally. */
void pipeline_print_abandoned(struct pipeline *pipeline)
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

	decoder_decode(state->lookups.decoder, batch->like, batch->data, true, &rec);
	print_record(pipeline, &(struct ordered){ batch->data, batch, batch->like }, &rec);
}
