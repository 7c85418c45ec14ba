#include "lib/where/context.h"

#include "lib/pair/pairs.h"
#include "lib/record/copy.h"

/*
 * Samples that leave the queue undecided are counted in slices of time. A slice spans at most
 * 1/SLICES of the time that a later window could still reach back over.
 */
#define SLICES 1024

/* In a live run, a line waits at most this long, or --latency, for an earlier call to end. */
#define PATIENCE_NS (5 * NS_PER_SECOND)

struct held {
	struct record rec;
	struct held *newer;
	struct held *older_undecided;
	u64 time;
	size_t size;
	bool is_wanted; /* otherwise it is undecided */
};

/* The samples from ->from to ->to that had to leave the queue undecided. */
struct slice {
	u64 from, to, samples;
};

struct context_stage {
	struct stage stage;
	struct stage *const *pairs;
	struct held *oldest, *newest;
	struct held *newest_undecided; /* the head of a list linked by ->older_undecided */
	size_t wanted, undecided;
	size_t size; /* of all that is held, in bytes */
	struct slice *slices;
	size_t slice_count;
	u64 impatient_until; /* the time of the last sample that PATIENCE_NS pushed out */
	bool warned;

	u64 now;       /* the latest time of a record or a tick */
	u64 after_end; /* a sample earlier than this is within --after of a selected one */
	u64 selected;
	bool *count_is_reached;
};

static bool is_context(const struct record *rec)
{
	return rec->shown & SAMPLE_CONTEXT;
}

static u64 earlier_by(u64 time, u64 span)
{
	return time - min_u64(time, span);
}

/*
 * When the line's call or wait began. A finished pair's line has the time of its exit. Any other
 * line, including a call under `trace`, has the time of its entry.
 */
static u64 beginning_of(const struct record *rec)
{
	const u64 marks = rec->shown & (SAMPLE_ENTRY | SAMPLE_DURATION | SAMPLE_UNFINISHED);

	return rec->sample.time -
	       (marks == (SAMPLE_ENTRY | SAMPLE_DURATION) ? rec->sample.duration : 0);
}

static u64 end_of(const struct record *rec)
{
	return beginning_of(rec) + (rec->shown & SAMPLE_DURATION ? rec->sample.duration : 0);
}

static bool has_counted(const struct context_stage *context)
{
	return context->stage.options->count && context->selected == context->stage.options->count;
}

/* No line that is still to come has a window that starts before this time. */
static u64 horizon(const struct context_stage *context)
{
	const u64 open_since = *context->pairs ? pairs_open_since(*context->pairs) : UINT64_MAX;

	if (has_counted(context))
		return UINT64_MAX;
	return earlier_by(min_u64(context->now, open_since), context->stage.options->before);
}

static struct held *take_oldest(struct context_stage *context)
{
	struct held *held = context->oldest;

	context->oldest = held->newer;
	context->size -= held->size;
	--*(held->is_wanted ? &context->wanted : &context->undecided);
	return held;
}

/* Takes the oldest record off the queue, and passes it on if it is wanted. */
static void settle_oldest(struct context_stage *context)
{
	struct held *held = take_oldest(context);

	if (held->is_wanted)
		stage_pass(&context->stage, &held->rec);
	else
		stage_leave_out(&context->stage, &held->rec, LEFT_OUT_UNSELECTED);
	record_free_line(&held->rec);
}

/* Tells the ledger of the slices that end before @time, which no line has wanted. */
static void forget_slices(struct context_stage *context, u64 time)
{
	size_t count = 0;

	for (; count < context->slice_count && context->slices[count].to < time; count++)
		ledger_add_left_out(context->stage.ledger, LEFT_OUT_UNSELECTED,
				    context->slices[count].samples);
	if (!count)
		return;
	context->slice_count -= count;
	memmove(context->slices, context->slices + count,
		context->slice_count * sizeof(*context->slices));
}

/* Takes records off the queue, up to the first undecided sample whose time is @time or later. */
static void settle(struct context_stage *context, u64 time)
{
	while (context->oldest && (context->oldest->is_wanted || context->oldest->time < time))
		settle_oldest(context);
	forget_slices(context, time);
}

static void advance(struct context_stage *context, u64 time)
{
	context->now = max_u64(context->now, time);
	settle(context, horizon(context));
	if (has_counted(context) && context->now >= context->after_end)
		*context->count_is_reached = true;
}

/*
 * Takes the oldest record off the queue early. An undecided sample is dropped and counted in a
 * slice, since only a later selected line can show whether it was wanted.
 */
static void push_out_oldest(struct context_stage *context)
{
	if (context->oldest->is_wanted) {
		settle_oldest(context);
		return;
	}

	struct held *held = take_oldest(context);
	struct slice *slice =
		context->slice_count ? &context->slices[context->slice_count - 1] : NULL;

	if (!slice || held->time - slice->from > (context->now - horizon(context)) / SLICES) {
		slice = MEM_PUSH(context->slices, context->slice_count);
		*slice = (struct slice){ .from = held->time };
	}
	slice->to = held->time;
	slice->samples += held->rec.sample_count;
	record_free_line(&held->rec);
}

static void hold(struct context_stage *context, const struct record *rec, bool is_wanted)
{
	size_t size;
	struct held *held =
		(struct held *)record_copy_line(rec, sizeof(*held) - sizeof(*rec), &size);

	held->newer = NULL;
	held->time = context->now;
	held->size = size;
	held->is_wanted = is_wanted;
	++*(is_wanted ? &context->wanted : &context->undecided);
	if (!is_wanted) {
		held->older_undecided = context->newest_undecided;
		context->newest_undecided = held;
	}
	*(context->oldest ? &context->newest->newer : &context->oldest) = held;
	context->newest = held;
	context->size += size;
	while (context->oldest && context->size > context->stage.options->buffer)
		push_out_oldest(context);
}

static void pass_in_turn(struct context_stage *context, struct record *rec)
{
	if (context->oldest)
		hold(context, rec, true);
	else
		stage_pass(&context->stage, rec);
}

static void warn_of_limit(struct context_stage *context, u64 from)
{
	const bool was_impatient = context->impatient_until && context->impatient_until >= from;

	if (context->warned)
		return;
	context->warned = true;
	error_hint(warnings_add(context->stage.warnings, "%s, so the oldest are left out",
				was_impatient
					? "later lines could not wait for all the samples of "
					  "--before a long call"
					: "--buffer has no room for all the samples of --before"),
		   was_impatient ? "raise --latency above the call's duration, or record and decode"
				 : "raise --buffer, or shorten --before");
}

/* Marks the samples since @from as wanted. Any that were pushed out count as LEFT_OUT_LIMIT. */
static void want_since(struct context_stage *context, u64 from)
{
	while (context->undecided && context->newest_undecided->time >= from) {
		context->newest_undecided->is_wanted = true;
		context->newest_undecided = context->newest_undecided->older_undecided;
		context->undecided--;
		context->wanted++;
	}
	while (context->slice_count && context->slices[context->slice_count - 1].to >= from) {
		ledger_add_left_out(context->stage.ledger, LEFT_OUT_LIMIT,
				    context->slices[--context->slice_count].samples);
		warn_of_limit(context, from);
	}
}

static void take_selected(struct context_stage *context, struct record *rec)
{
	const struct options *options = context->stage.options;

	want_since(context, earlier_by(beginning_of(rec), options->before));
	context->selected++;
	context->after_end = options->after ? context->now + options->after + 1 : 0;
	advance(context, context->now);
	pass_in_turn(context, rec);
}

/* As in grep, a sample that would be selected after --count is only context. */
static void take_sample(struct context_stage *context, struct record *rec)
{
	const u64 shown = rec->shown;

	if (has_counted(context))
		rec->shown |= SAMPLE_CONTEXT;
	if (!is_context(rec))
		take_selected(context, rec);
	else if (context->now < context->after_end)
		pass_in_turn(context, rec);
	else if (context->stage.options->before && !has_counted(context))
		hold(context, rec, false);
	else
		stage_leave_out(&context->stage, rec, LEFT_OUT_UNSELECTED);
	rec->shown = shown;
}

static void context_record(struct stage *stage, struct record *rec)
{
	struct context_stage *context = (struct context_stage *)stage;

	/*
	 * An unpaired line arrives late, with its entry's time. It then counts as being at ->now.
	 */
	if (rec->sample.fields & PERF_SAMPLE_TIME)
		advance(context, end_of(rec));
	if (rec->type == PERF_RECORD_SAMPLE && !rec->error)
		take_sample(context, rec);
	else
		pass_in_turn(context, rec);
}

static struct error *context_check(struct stage *stage, const struct run_info *run)
{
	(void)stage;
	for (size_t i = 0; i < run->catalog->count; i++) {
		const struct source *source = run->catalog->sources[i];

		if (source_is_listed(source) && attr_samples(&source->attr) &&
		    !HAS_SAMPLED(&source->attr, TIME))
			return error_event(error_hint(error_new(ERROR_REQUEST,
								"its samples have no time, which "
								"--before and --after need"),
						      "add PERF_SAMPLE_TIME to sample_type"),
					   source->name);
	}
	return NULL;
}

/* Whether someone may be waiting for the output before the run ends. */
static bool is_streamed(const struct options *options)
{
	return options->interval || (!options_add_up(options) && options->format != FORMAT_FOLDED &&
				     !format_has(options->format, FORMAT_IS_DOCUMENT));
}

/* An idle thread may stay in a call for the whole run, which must not stop all output. */
static void context_tick(struct stage *stage, u64 time)
{
	struct context_stage *context = (struct context_stage *)stage;
	const struct options *options = stage->options;
	const u64 overdue = earlier_by(earlier_by(time, options->before),
				       max_u64(PATIENCE_NS, options->latency));

	advance(context, time);
	while (context->wanted && is_streamed(options) &&
	       (context->oldest->is_wanted || context->oldest->time < overdue)) {
		if (!context->oldest->is_wanted)
			context->impatient_until = context->oldest->time;
		push_out_oldest(context);
	}
}

static u64 context_held_since(const struct stage *stage)
{
	const struct held *oldest = ((const struct context_stage *)stage)->oldest;

	return oldest ? oldest->time : UINT64_MAX;
}

static void context_release(struct stage *stage)
{
	settle((struct context_stage *)stage, UINT64_MAX);
}

static void context_free(struct stage *stage)
{
	free(((struct context_stage *)stage)->slices);
	free(stage);
}

struct stage *context_stage_new(struct stage *next, struct stage *const *pairs,
				bool *count_is_reached)
{
	static const struct stage_ops ops = { .check = context_check,
					      .record = context_record,
					      .tick = context_tick,
					      .held_since = context_held_since,
					      .release = context_release,
					      .free = context_free };
	struct context_stage *context = mem_alloc(sizeof(*context));

	context->stage = stage_before(next, &ops);
	context->pairs = pairs;
	context->count_is_reached = count_is_reached;
	return &context->stage;
}
