#include "lib/pair/open_pairs.h"

#include <assert.h>

#include "lib/pair/rules.h"
#include "lib/record/copy.h"

/* The fields that a sample has only as part of a pair's line. */
#define PAIR_FIELDS (SAMPLE_ENTRY | SAMPLE_DURATION)

static void make_room(struct open_pairs *open)
{
	if (!open->warned && !open->oldest->is_unselected) {
		error_hint(warnings_add(open->stage->warnings,
					"more than %d pairs are open, so the oldest are printed as "
					"unpaired",
					PAIRS_OPEN_MAX),
			   "check that each entry has an exit, and that \"by\" names fields that "
			   "they share");
		open->warned = true;
	}
	if (open->stage->options->min_duration && !open->oldest->is_unselected)
		open_pairs_drop(open, open->oldest, LEFT_OUT_LIMIT);
	else
		open_pairs_give_up(open, open->oldest);
}

static void link_key(struct open_pairs *open, struct open_pair *pair, u64 key)
{
	pair->key = key;
	pair->inner = NULL;
	pair->outer = idmap_put(&open->innermost, key, pair);
	pair->depth = pair->outer ? pair->outer->depth + 1 : 1;
	if (pair->outer)
		pair->outer->inner = pair;
}

static void unlink_key(struct open_pairs *open, const struct open_pair *pair)
{
	if (pair->outer)
		pair->outer->inner = pair->inner;
	if (pair->inner)
		pair->inner->outer = pair->outer;
	else if (pair->outer)
		idmap_put(&open->innermost, pair->key, pair->outer);
	else
		idmap_remove(&open->innermost, pair->key);
}

struct open_pair *open_pairs_add(struct open_pairs *open, u64 key, struct record *entry)
{
	if (open->count == PAIRS_OPEN_MAX)
		make_room(open);

	size_t room = sizeof(struct open_pair) - sizeof(struct record);
	struct open_pair *pair = (struct open_pair *)record_copy(entry, room);

	memset(&pair->entry + 1, 0, room);
	entry->sample_count = 0;
	link_key(open, pair, key);
	pair->older = open->newest;
	*(open->newest ? &open->newest->newer : &open->oldest) = pair;
	open->newest = pair;
	open->count++;
	return pair;
}

void open_pairs_move(struct open_pairs *open, struct open_pair *pair, u64 key)
{
	unlink_key(open, pair);
	link_key(open, pair, key);
}

static void remove_pair(struct open_pairs *open, struct open_pair *pair)
{
	unlink_key(open, pair);
	if (pair->stack)
		idmap_remove(&open->by_frame, pair->frame_key);
	*(pair->older ? &pair->older->newer : &open->oldest) = pair->newer;
	*(pair->newer ? &pair->newer->older : &open->newest) = pair->older;
	open->count--;
	free(pair->earlier);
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

	exit->sample.duration = max_u64(exit->sample.time, began) - began;
	if (exit->sample.duration < open->stage->options->min_duration) {
		open_pairs_drop(open, pair, LEFT_OUT_UNSELECTED);
		return;
	}
	exit->entry = &pair->entry;
	exit->shown |= PAIR_FIELDS;
	exit->sample_count += pair->entry.sample_count;
	stage_pass(open->stage, exit);
	exit->shown &= ~PAIR_FIELDS;
	exit->sample_count = 0;
	remove_pair(open, pair);
}

void open_pairs_print_unfinished(struct open_pairs *open, struct record *line, u64 end)
{
	line->sample.duration = max_u64(end, line->sample.time) - line->sample.time;
	line->shown |= SAMPLE_UNPAIRED | SAMPLE_UNFINISHED | SAMPLE_DURATION;
	if (line->sample.duration < open->stage->options->min_duration)
		stage_leave_out(open->stage, line, LEFT_OUT_UNSELECTED);
	else
		stage_pass(open->stage, line);
	line->sample_count = 0;
}

/*
 * Whether the entry may be printed without its exit. Not if the exit has a filter of its own, since
 * a call is selected only if both halves pass their filters.
 */
static bool is_selected_alone(const struct open_pair *pair)
{
	return !pair->is_unselected && !(pair->role && pair->role->needs_other_half);
}

/*
 * The entry as an unpaired line. If it is also the exit of a call, the line shows that call's
 * entry.
 */
static struct record *line_of(struct open_pair *pair)
{
	pair->entry.entry = pair->earlier;
	pair->entry.shown |= SAMPLE_UNPAIRED | (pair->earlier ? SAMPLE_ENTRY : 0);
	return &pair->entry;
}

void open_pairs_finish(struct open_pairs *open, struct open_pair *pair, u64 end)
{
	if (pair->may_be_over || !is_selected_alone(pair)) {
		open_pairs_give_up(open, pair);
		return;
	}
	open_pairs_print_unfinished(open, line_of(pair), end);
	remove_pair(open, pair);
}

void open_pairs_give_up(struct open_pairs *open, struct open_pair *pair)
{
	if (!is_selected_alone(pair))
		stage_leave_out(open->stage, &pair->entry, LEFT_OUT_UNSELECTED);
	else if (open->stage->options->min_duration)
		stage_leave_out(open->stage, &pair->entry, LEFT_OUT_UNPAIRED);
	else
		stage_pass(open->stage, line_of(pair));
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

static bool may_hide_half(const struct gap *gap, const struct open_pair *pair)
{
	if (pair->entry.sample.time >= gap->to || (gap->tid && pair->tid && gap->tid != pair->tid))
		return false;
	if (!gap->source)
		return true;
	return pair->role ? pair_role_involves(pair->role, gap->source) : gap->source->serves_waits;
}

static void forget_ended_gaps(struct open_pairs *open, u64 time)
{
	for (size_t i = open->gap_count; i--;)
		if (open->gaps[i].to <= time)
			open->gaps[i] = open->gaps[--open->gap_count];
}

void open_pairs_admit(struct open_pairs *open, struct open_pair *pair)
{
	forget_ended_gaps(open, pair->entry.sample.time);
	for (size_t i = 0; i < open->gap_count; i++) {
		if (may_hide_half(&open->gaps[i], pair)) {
			open_pairs_give_up(open, pair);
			return;
		}
	}
}

void open_pairs_gap(struct open_pairs *open, const struct gap *gap)
{
	for (struct open_pair *pair = open->oldest, *newer; pair; pair = newer) {
		newer = pair->newer;
		if (may_hide_half(gap, pair))
			open_pairs_give_up(open, pair);
	}
	forget_ended_gaps(open, gap->from);
	*MEM_PUSH(open->gaps, open->gap_count) = *gap;
}

void open_pairs_free(struct open_pairs *open)
{
	assert(!open->count);
	idmap_clear(&open->innermost, NULL);
	idmap_clear(&open->by_frame, NULL);
	free(open->gaps);
}
