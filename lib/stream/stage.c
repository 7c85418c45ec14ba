#include "lib/stream/stage.h"

#include <assert.h>

/* The stage in front of @later, or the sink if @later is null. Null if @later is @first. */
static struct stage *previous(struct stage *first, const struct stage *later)
{
	for (struct stage *stage = first; stage; stage = stage->next)
		if (stage->next == later)
			return stage;
	return NULL;
}

struct error *chain_check(struct stage *first, const struct run_info *run)
{
	struct error *err = NULL;

	for (struct stage *stage = first; stage; stage = stage->next)
		if (!err && stage->ops->check)
			err = stage->ops->check(stage, run);
	return err;
}

void chain_begin(struct stage *first, const struct run_info *run)
{
	for (struct stage *stage = NULL; (stage = previous(first, stage));)
		if (stage->ops->begin)
			stage->ops->begin(stage, run);
}

void chain_set_origin(struct stage *first, u64 origin)
{
	for (struct stage *stage = first; stage; stage = stage->next)
		stage->style.origin = origin;
}

void chain_own_record(struct stage *first, struct record *rec)
{
	assert(rec->type != PERF_RECORD_SAMPLE);
	for (struct stage *stage = NULL; (stage = previous(first, stage));)
		if (stage->ops->own_record)
			stage->ops->own_record(stage, rec);
}

void chain_note(struct stage *first, const struct note *note)
{
	struct stage *stage = first;

	while (stage && !stage->ops->note)
		stage = stage->next;
	if (stage)
		stage->ops->note(stage, note);
}

void chain_tick(struct stage *first, u64 time)
{
	for (struct stage *stage = first; stage; stage = stage->next) {
		if (stage->ops->tick)
			stage->ops->tick(stage, time);
		if (stage->ops->held_since)
			time = min_u64(time, stage->ops->held_since(stage));
	}
}

void chain_gap(struct stage *first, const struct gap *gap)
{
	for (struct stage *stage = first; stage; stage = stage->next)
		if (stage->ops->gap)
			stage->ops->gap(stage, gap);
}

void chain_release(struct stage *first)
{
	for (struct stage *stage = first; stage; stage = stage->next)
		if (stage->ops->release)
			stage->ops->release(stage);
}

struct error *chain_end(struct stage *first)
{
	struct error *err = NULL;

	for (struct stage *stage = first; stage; stage = stage->next) {
		AUTO_ERROR struct error *own = stage->ops->end ? stage->ops->end(stage) : NULL;

		err = err ?: TAKE(own);
	}
	return err;
}

void chain_free(struct stage *first)
{
	for (struct stage *stage = first, *next; stage; stage = next) {
		next = stage->next;
		stage->ops->free(stage);
	}
}
