#include "lib/pair/open_pairs.h"

#include "lib/record/copy.h"

static void make_room(struct open_pairs *open)
{
	if (!open->warned && !open->oldest->is_doubtful) {
		error_hint(warnings_add(open->stage->warnings,
					"more than %d pairs are open, so the oldest are printed as "
					"unpaired",
					PAIRS_OPEN_MAX),
			   "check that each entry has an exit, and that \"by\" names fields that "
			   "they share");
		open->warned = true;
	}
	open_pairs_give_up(open, open->oldest);
}

struct open_pair *open_pairs_add(struct open_pairs *open, u64 key, struct record *entry)
{
	if (open->count == PAIRS_OPEN_MAX)
		make_room(open);

	size_t room = sizeof(struct open_pair) - sizeof(struct record);
	struct open_pair *pair = (struct open_pair *)record_copy(entry, room);

	entry->sample_count = 0;
	pair->key = key;
	pair->is_doubtful = false;
	pair->role = NULL;
	pair->inner = pair->newer = NULL;
	pair->outer = idmap_put(&open->innermost, key, pair);
	if (pair->outer)
		pair->outer->inner = pair;
	pair->older = open->newest;
	*(open->newest ? &open->newest->newer : &open->oldest) = pair;
	open->newest = pair;
	open->count++;
	return pair;
}

static void remove_pair(struct open_pairs *open, struct open_pair *pair)
{
	if (pair->outer)
		pair->outer->inner = pair->inner;
	if (pair->inner)
		pair->inner->outer = pair->outer;
	else if (pair->outer)
		idmap_put(&open->innermost, pair->key, pair->outer);
	else
		idmap_remove(&open->innermost, pair->key);
	*(pair->older ? &pair->older->newer : &open->oldest) = pair->newer;
	*(pair->newer ? &pair->newer->older : &open->newest) = pair->older;
	open->count--;
	free(pair);
}

void open_pairs_drop(struct open_pairs *open, struct open_pair *pair, enum left_out_reason reason)
{
	stage_leave_out(open->stage, &pair->entry, reason);
	remove_pair(open, pair);
}

void open_pairs_complete(struct open_pairs *open, struct open_pair *pair, struct record *exit)
{
	u64 began = pair->entry.sample.time;

	exit->entry = &pair->entry;
	exit->sample.duration = max_u64(exit->sample.time, began) - began;
	exit->shown |= SAMPLE_ENTRY | SAMPLE_DURATION;
	if (exit->sample.duration < open->stage->options->min_duration) {
		open_pairs_drop(open, pair, LEFT_OUT_UNSELECTED);
		return;
	}
	exit->sample_count += pair->entry.sample_count;
	stage_pass(open->stage, exit);
	exit->sample_count = 0;
	remove_pair(open, pair);
}

void open_pairs_give_up(struct open_pairs *open, struct open_pair *pair)
{
	if (pair->is_doubtful || open->stage->options->min_duration) {
		open_pairs_drop(open, pair,
				pair->is_doubtful ? LEFT_OUT_UNSELECTED : LEFT_OUT_UNPAIRED);
		return;
	}
	pair->entry.shown |= SAMPLE_UNPAIRED;
	stage_pass(open->stage, &pair->entry);
	remove_pair(open, pair);
}

void open_pairs_give_up_key(struct open_pairs *open, u64 key)
{
	struct open_pair *pair = open_pairs_find(open, key), *inner;

	while (pair && pair->outer)
		pair = pair->outer;
	for (; pair; pair = inner) {
		inner = pair->inner;
		open_pairs_give_up(open, pair);
	}
}
