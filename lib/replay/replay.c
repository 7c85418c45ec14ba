#include "lib/replay/replay.h"

#include "lib/base/clock.h"
#include "lib/host/signals.h"
#include "lib/output/console.h"
#include "lib/perfdata/directory.h"
#include "lib/perfdata/rounds.h"
#include "lib/replay/gap_survey.h"
#include "lib/replay/loss.h"
#include "lib/replay/sources.h"
#include "lib/replay/spill.h"
#include "lib/stream/left_stacks.h"

#define PROGRESS_NS (250 * NS_PER_MS)

/* Ctrl-C reaches a perf at the other end of the pipe too, which then has a last round to write. */
#define LAST_ROUND_NS (2 * NS_PER_SECOND)

struct replay {
	struct options *options;
	struct pipeline *pipeline;
	struct reader reader;
	struct directory directory;
	struct sources sources;
	struct rounds rounds;
	struct spill spill;
	bool loss_is_uncertain, gaps_are_known;
	bool was_cut_short; /* by a signal */
	u64 next_progress;  /* 0 if none is shown */
	u64 deadline;	    /* 0 until a signal has come */
};

struct replay *replay_new(struct options *options, struct pipeline *pipeline, bool shows_progress)
{
	struct replay *replay = mem_alloc(sizeof(*replay));

	replay->options = options;
	replay->pipeline = pipeline;
	replay->next_progress = shows_progress ? clock_now() + PROGRESS_NS : 0;
	return replay;
}

static u64 bytes_read(const struct replay *replay)
{
	return reader_progress(&replay->reader) + replay->directory.progress;
}

static void show_progress(struct replay *replay)
{
	u64 done = bytes_read(replay), total = replay->reader.recording.total;
	u64 records = replay->pipeline->tally.records;

	if (!replay->next_progress || clock_now() < replay->next_progress)
		return;
	replay->next_progress = clock_now() + PROGRESS_NS;
	if (total)
		console_status("%llu%% of %llu MiB, %llu records", done * 100 / total, total >> 20,
			       records);
	else
		console_status("%llu MiB, %llu records", done >> 20, records);
}

static bool should_stop(struct replay *replay)
{
	if (pipeline_is_done(replay->pipeline))
		return true;
	if (signals_stop_level() == STOP_NONE)
		return false;
	if (!replay->deadline)
		replay->deadline =
			clock_now() + (replay->reader.walker.in.seekable ? 0 : LAST_ROUND_NS);
	replay->was_cut_short |=
		clock_now() >= replay->deadline || signals_stop_level() == STOP_ABANDON;
	return replay->was_cut_short;
}

static void follow_header(struct replay *replay, const struct batch *batch)
{
	sources_follow(&replay->sources, &replay->reader.header, batch, replay->options,
		       replay->pipeline);
}

/* A recording does not say which ring a record is from, so any event may have written it. */
static struct batch *label(const struct replay *replay, struct batch *batch)
{
	const struct catalog *catalog = &replay->pipeline->catalog;

	batch->like = catalog->sources[0];
	batch->gaps_are_known = replay->gaps_are_known;
	batch->exclusive = catalog->count == 1; /* perf may list no ids for an only event */
	return batch;
}

static bool should_spill(const struct replay *replay)
{
	return !replay->options->unordered && !replay->reader.walker.in.seekable &&
	       rounds_is_long(&replay->rounds, &replay->reader);
}

/* A recording is written from each record's own bytes, so it needs the stacks among them. */
static bool should_leave_stacks(const struct replay *replay)
{
	return !format_has(replay->options->format, FORMAT_IS_RECORDING) &&
	       left_stacks_pay(&replay->pipeline->catalog);
}

/* @types has a bit for each type of record that @batch may hold. */
static void add_batch(struct replay *replay, struct batch *batch, u64 types)
{
	struct pipeline *pipeline = replay->pipeline;
	bool is_first = !replay->sources.started;

	follow_header(replay, batch);
	if (is_first && options_pair(replay->options) && !pipeline_is_done(pipeline))
		replay->gaps_are_known = gap_survey_take(pipeline, &replay->reader);
	label(replay, batch);
	if (batch->shared && batch->shared->mapped_size)
		batch = left_stacks_copy_rest(batch, &pipeline->catalog);
	else if (is_first && should_leave_stacks(replay))
		reader_map(&replay->reader);
	if (types & (BIT(PERF_RECORD_LOST) | BIT(PERF_RECORD_LOST_SAMPLES)))
		replay->loss_is_uncertain |= loss_sift(pipeline, batch);
	if (!should_spill(replay) ||
	    !spill_put(&replay->spill, batch, &pipeline->catalog, &pipeline->warnings))
		pipeline_add(pipeline, batch);
}

/* Prints the records up to @time, fetching each spilled batch only once its turn has come. */
static struct error *release(struct replay *replay, u64 time)
{
	u64 oldest;

	while ((oldest = spill_oldest(&replay->spill)) != SURVEY_NO_TIME && oldest <= time) {
		struct batch *batch = NULL;

		pipeline_release(replay->pipeline, oldest - 1);
		if (pipeline_is_done(replay->pipeline))
			break;

		struct error *err = spill_take(&replay->spill, &batch);

		if (err)
			return err;
		pipeline_add(replay->pipeline, label(replay, batch));
		show_progress(replay);
	}
	pipeline_release(replay->pipeline, time);
	return NULL;
}

static struct error *release_what_is_settled(struct replay *replay, enum reader_stop stop)
{
	struct pipeline *pipeline = replay->pipeline;
	u64 newest = max_u64(pipeline->newest, replay->spill.newest);

	if (replay->options->unordered)
		return release(replay, PIPELINE_EVERYTHING);
	if (!newest) /* records that have no timestamps have no order to wait for */
		return release(replay, 0);
	if (replay->reader.recording.parts.count ||
	    !rounds_advance(&replay->rounds, &replay->reader, stop, &pipeline->catalog, newest))
		return NULL;
	return release(replay, replay->rounds.time);
}

static struct error *read_main_file(struct replay *replay)
{
	for (;;) {
		enum reader_stop stop;
		struct batch *batch;
		struct error *err = reader_next(&replay->reader, &batch, &stop);

		if (batch)
			add_batch(replay, batch, replay->reader.walker.kernel_types);
		if (replay->reader.aux)
			pipeline_add(replay->pipeline, TAKE(replay->reader.aux));
		replay->pipeline->aux.round += stop != READER_MORE;
		if (stop == READER_END)
			return err;
		if (replay->sources.started)
			err = release_what_is_settled(replay, stop);
		if (err || should_stop(replay))
			return err;
		show_progress(replay);
	}
}

static struct error *read_other_files(struct replay *replay)
{
	struct directory *directory = &replay->directory;
	struct pipeline *pipeline = replay->pipeline;

	if (!replay->reader.recording.parts.count || should_stop(replay))
		return NULL;
	directory_open(directory, &replay->reader.recording.parts,
		       replay->options->unordered ? NULL : &pipeline->catalog);
	for (struct batch *batch; (batch = directory_next(directory));) {
		add_batch(replay, batch, directory->kernel_types);
		pipeline_release(pipeline, directory->time);
		if (should_stop(replay))
			break;
		show_progress(replay);
	}
	return TAKE(directory->damage);
}

static void report_interruption(struct replay *replay)
{
	const struct reader *reader = &replay->reader;

	warnings_add(&replay->pipeline->warnings,
		     "interrupted at byte %llu of %s, so the rest of it is not in the output",
		     reader->recording.start + bytes_read(replay), reader->recording.name);
	ledger_mark_uncounted(&replay->pipeline->ledger);
}

static struct error *first_error(struct error *first, struct error *second)
{
	if (!first)
		return second;
	error_free(second);
	return first;
}

static struct error *finish(struct replay *replay)
{
	struct pipeline *pipeline = replay->pipeline;

	follow_header(replay, NULL);

	struct error *err = read_other_files(replay);

	if (replay->reader.header.end_time)
		pipeline_add_gap(pipeline,
				 (struct gap){ replay->reader.header.end_time, GAP_FOR_EVER });
	err = first_error(err, release(replay, PIPELINE_EVERYTHING));
	pipeline_add_unreported_loss(pipeline, pipeline->newest);
	pipeline_release(pipeline, PIPELINE_EVERYTHING);
	loss_explain(pipeline, replay->loss_is_uncertain);
	aux_bytes_warn_of_rest(&pipeline->aux, replay->reader.walker.aux_bytes,
			       &pipeline->warnings);
	return err;
}

struct error *replay_open(struct replay *replay, const char *path)
{
	return reader_open(&replay->reader, path, &replay->pipeline->warnings);
}

struct error *replay_run(struct replay *replay)
{
	struct aux_bytes *aux = &replay->pipeline->aux;

	aux->is_recording = true;
	aux->is_wanted = aux->may_follow = replay->reader.walker.keeps_aux =
		replay->options->raw != RAW_FIELDS;

	struct error *err = read_main_file(replay);
	size_t events = replay->reader.header.event_count;

	aux->may_follow = false;

	/*
	 * A Chrome trace or a recording made from a damaged file must say that records are missing.
	 */
	if (err && !replay->reader.reached_end)
		ledger_mark_uncounted(&replay->pipeline->ledger);
	if (replay->sources.started || (events && events <= HEADER_MAX_EVENTS))
		err = first_error(err, finish(replay));

	/* Stacks are read up to the last line. A file that has changed may look damaged too. */
	err = first_error(error_context(input_check(&replay->reader.walker.in), "%s",
					replay->reader.recording.name),
			  err);
	if (replay->was_cut_short)
		report_interruption(replay);
	console_status_clear();
	return err;
}

void replay_free(struct replay *replay)
{
	spill_free(&replay->spill);
	rounds_free(&replay->rounds);
	directory_close(&replay->directory);
	reader_close(&replay->reader);
	free(replay);
}
