/* The way of each record: into time order, then decoded, named, paired and given to the sink. */
#include "lib/pipeline/state.h"
#include "lib/pipeline/throttle.h"

/* The fields that need no lookup of an address. */
#define SAMPLE_CHEAP (SAMPLE_DATA | SAMPLE_NAMES | SAMPLE_COMM | SAMPLE_DURATION | SAMPLE_UNPAIRED)

/* A live record shows in its ring within this time, so a sink's clock can move on without it. */
#define TICK_DELAY (100 * NS_PER_MS)

/* How long a sample holds the stream up while its task has not returned to user mode. */
#define DEFERRED_PATIENCE NS_PER_SECOND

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
	if (pipeline->state->refusal) {
		free(batch);
		return;
	}
	if (pipeline->state->options->symbols)
		preview(pipeline, batch);
	order_add(&pipeline->state->order, &pipeline->catalog, batch);
	pipeline->newest = pipeline->state->order.newest;
}

static bool count_is_reached(const struct pipeline *pipeline)
{
	u64 count = pipeline->state->options->count;

	return count && pipeline->state->sample_lines >= count;
}

/* False for a record that only comes because of what perf2json has added to a live run. */
static bool is_asked_for(const struct record *rec, bool live)
{
	const struct source *source = rec->source;

	if (rec->type == PERF_RECORD_CALLCHAIN_DEFERRED)
		return source->asked.flags & ATTR_DEFER_OUTPUT || !live;
	if (rec->type == PERF_RECORD_CGROUP && live && !(source->asked.flags & ATTR_CGROUP))
		return false;
	return !source->hidden;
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
	decoder_observe(state->decoder, rec);
	cgroup_paths_observe(&state->cgroups, rec);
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
	if (!source || is_asked_for(rec, state->start.symbols.live))
		return true;
	if (state->sink->ops->own_record)
		state->sink->ops->own_record(state->sink, rec);
	if (state->pairs)
		pairs_observe(state->pairs, rec);
	return false;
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
	if (rec->type == PERF_RECORD_THROTTLE)
		throttle_note(pipeline, rec, !state->start.recording);
	if (!record_lost(rec))
		return;

	/* In a shared ring, the id of a LOST is only that of the event that wrote next. */
	bool is_own = rec->type != PERF_RECORD_LOST || next->batch->exclusive ||
		      pipeline->catalog.count == 1;

	ledger_note_printed(&pipeline->ledger, rec,
			    is_own && !next->batch->synthetic ? source : NULL);
}

static ALWAYS_INLINE void print_line(struct pipeline *pipeline, const struct record *rec)
{
	pipeline->state->sample_lines += rec->type == PERF_RECORD_SAMPLE;
	pipeline->state->sink->ops->record(pipeline->state->sink, rec);
}

void pipeline_print_line(void *context, const struct record *rec)
{
	if (rec->type != PERF_RECORD_SAMPLE || !count_is_reached(context))
		print_line(context, rec);
}

/* Adds to a sample what the options ask for, as far as the sink reads it. */
static NOINLINE void annotate(struct pipeline *pipeline, struct record *rec)
{
	struct pipeline_state *state = pipeline->state;
	const struct sample *s = &rec->sample;
	u64 needs = state->sink->needs;

	if (state->pairs && !pairs_may_print(state->pairs, rec))
		return;
	if (state->options->names && needs & SAMPLE_NAMES)
		decoder_add_names(state->decoder, rec);
	if (state->options->needed_fields & s->fields & PERF_SAMPLE_CGROUP)
		rec->cgroup_path =
			cgroup_paths_find(&state->cgroups, s->cgroup, state->start.symbols.live);
	if (!state->options->symbols)
		return;
	if (needs & ~(PERF_SAMPLE_KNOWN | SAMPLE_CHEAP) || needs & PERF_SAMPLE_BRANCH_STACK) {
		symbolizer_annotate(pipeline->symbolizer, rec);
	} else {
		rec->comm = s->fields & PERF_SAMPLE_TID
				    ? symbolizer_comm(pipeline->symbolizer, s->pid, s->tid)
				    : NULL;
		rec->shown |= SAMPLE_COMM;
	}
}

static ALWAYS_INLINE void print_record(struct pipeline *pipeline, const struct ordered *next,
				       struct record *rec)
{
	struct pipeline_state *state = pipeline->state;

	if (unlikely(state->options->time == TIME_RELATIVE && !state->sink->style.origin))
		state->sink->style.origin = next->time;
	count(pipeline, next, rec);
	pipeline->tally.undecodable += !!rec->error;
	if (state->annotates && rec->type == PERF_RECORD_SAMPLE && rec->source)
		annotate(pipeline, rec);
	if (state->pairs)
		pairs_take(state->pairs, rec);
	else
		print_line(pipeline, rec);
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

		if (!reader_left && !take_turn(pipeline, &next, time))
			break;
		order_pop(&state->order);
	}
	if (state->decoder && state->sink->ops->pause)
		state->sink->ops->pause(state->sink, settled_time(pipeline));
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
	return count_is_reached(pipeline) || pipeline->state->output->ended ||
	       pipeline->state->refusal;
}

bool pipeline_is_hurried(const struct pipeline *pipeline)
{
	return output_is_hurried(pipeline->state->output);
}

/* What a second Ctrl-C left unprinted is loss like any other. */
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

	decoder_decode(state->decoder, batch->like, batch->data, true, &rec);
	print_record(pipeline, &(struct ordered){ batch->data, batch, batch->like }, &rec);
}
