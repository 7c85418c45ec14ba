#include "lib/where/context.h"

#include "lib/record/copy.h"

/* Samples that --buffer pushes out are counted in about this many slices of --before. */
#define SLICES 1024

struct held {
	struct record rec;
	struct held *newer;
	u64 time;
	size_t size;
};

/* The samples from ->from to ->to that had to leave the queue before their time. */
struct slice {
	u64 from, to, samples;
};

struct context_stage {
	struct stage stage;
	struct held *oldest, *newest;
	size_t size; /* of all that is held, in bytes */
	struct slice *slices;
	size_t slice_count;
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

static struct held *take_oldest(struct context_stage *context)
{
	struct held *held = context->oldest;

	context->oldest = held->newer;
	context->size -= held->size;
	return held;
}

/* Takes the oldest record off the queue, and passes it on unless it is an unwanted sample. */
static void settle_oldest(struct context_stage *context, bool is_wanted)
{
	struct record *rec = &take_oldest(context)->rec;

	if (is_wanted || !is_context(rec))
		stage_pass(&context->stage, rec);
	else
		stage_leave_out(&context->stage, rec, LEFT_OUT_UNSELECTED);
	record_free_line(rec);
}

/* Tells the ledger of the @count oldest slices. */
static void settle_slices(struct context_stage *context, size_t count, enum left_out_reason reason)
{
	if (!count)
		return;
	for (size_t i = 0; i < count; i++)
		ledger_add_left_out(context->stage.ledger, reason, context->slices[i].samples);
	context->slice_count -= count;
	memmove(context->slices, context->slices + count,
		context->slice_count * sizeof(*context->slices));
}

static bool has_counted(const struct context_stage *context)
{
	return context->stage.options->count && context->selected == context->stage.options->count;
}

static bool is_too_old(const struct context_stage *context, u64 time)
{
	return context->now - time > context->stage.options->before;
}

/* Takes records off the queue, up to the first that may still be wanted as context at @time. */
static void advance(struct context_stage *context, u64 time)
{
	size_t old_slices = 0;

	context->now = max_u64(context->now, time);
	while (context->oldest &&
	       (!is_context(&context->oldest->rec) || is_too_old(context, context->oldest->time)))
		settle_oldest(context, false);
	while (old_slices < context->slice_count &&
	       is_too_old(context, context->slices[old_slices].to))
		old_slices++;
	settle_slices(context, old_slices, LEFT_OUT_UNSELECTED);
	if (has_counted(context) && context->now >= context->after_end)
		*context->count_is_reached = true;
}

/*
 * Makes room in a full queue. A sample that is pushed out is counted in a slice of time, since only
 * a later selected sample can show whether it was wanted as context.
 */
static void push_out_oldest(struct context_stage *context)
{
	struct held *held = take_oldest(context);
	struct slice *slice =
		context->slice_count ? &context->slices[context->slice_count - 1] : NULL;

	if (!slice || held->time - slice->from > context->stage.options->before / SLICES) {
		slice = MEM_PUSH(context->slices, context->slice_count);
		*slice = (struct slice){ .from = held->time };
	}
	slice->to = held->time;
	slice->samples += held->rec.sample_count;
	record_free_line(&held->rec);
}

static void hold(struct context_stage *context, const struct record *rec)
{
	size_t size;
	struct held *held =
		(struct held *)record_copy_line(rec, sizeof(*held) - sizeof(*rec), &size);

	held->newer = NULL;
	held->time = context->now;
	held->size = size;
	*(context->oldest ? &context->newest->newer : &context->oldest) = held;
	context->newest = held;
	context->size += size;
	while (context->oldest && context->size > context->stage.options->buffer) {
		if (is_context(&context->oldest->rec))
			push_out_oldest(context);
		else
			settle_oldest(context, false);
	}
}

static void take_selected(struct context_stage *context, struct record *rec)
{
	const u64 after = context->stage.options->after;

	if (context->slice_count && !context->warned) {
		error_hint(warnings_add(context->stage.warnings,
					"--buffer has no room for all the samples of --before, so "
					"the oldest are left out"),
			   "raise --buffer, or shorten --before");
		context->warned = true;
	}
	settle_slices(context, context->slice_count, LEFT_OUT_LIMIT);
	while (context->oldest)
		settle_oldest(context, true);
	stage_pass(&context->stage, rec);
	context->selected++;
	context->after_end = after ? context->now + after + 1 : 0;
	advance(context, context->now);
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
		stage_pass(&context->stage, rec);
	else if (context->stage.options->before && !has_counted(context))
		hold(context, rec);
	else
		stage_leave_out(&context->stage, rec, LEFT_OUT_UNSELECTED);
	rec->shown = shown;
}

static void context_record(struct stage *stage, struct record *rec)
{
	struct context_stage *context = (struct context_stage *)stage;
	const struct sample *sample = &rec->sample;

	/* An unpaired line has the time of its entry, and counts at the moment that it comes. */
	if (sample->fields & PERF_SAMPLE_TIME)
		advance(context,
			sample->time + (rec->shown & SAMPLE_UNFINISHED ? sample->duration : 0));
	if (rec->type == PERF_RECORD_SAMPLE && !rec->error)
		take_sample(context, rec);
	else if (context->oldest)
		hold(context, rec);
	else
		stage_pass(stage, rec);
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

static void context_tick(struct stage *stage, u64 time)
{
	advance((struct context_stage *)stage, time);
}

static u64 context_held_since(const struct stage *stage)
{
	const struct held *oldest = ((const struct context_stage *)stage)->oldest;

	return oldest ? oldest->time : UINT64_MAX;
}

static void context_release(struct stage *stage)
{
	struct context_stage *context = (struct context_stage *)stage;

	while (context->oldest)
		settle_oldest(context, false);
	settle_slices(context, context->slice_count, LEFT_OUT_UNSELECTED);
}

static void context_free(struct stage *stage)
{
	free(((struct context_stage *)stage)->slices);
	free(stage);
}

struct stage *context_stage_new(struct stage *next, bool *count_is_reached)
{
	static const struct stage_ops ops = { .check = context_check,
					      .record = context_record,
					      .tick = context_tick,
					      .held_since = context_held_since,
					      .release = context_release,
					      .free = context_free };
	struct context_stage *context = mem_alloc(sizeof(*context));

	context->stage = stage_before(next, &ops);
	context->count_is_reached = count_is_reached;
	return &context->stage;
}
