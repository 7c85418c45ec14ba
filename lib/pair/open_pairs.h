/*
 * The entries that wait for their exits, by key and by age. An entry is given up if a gap in the
 * records could hide either half of its pair.
 */
#pragma once

#include "lib/base/idmap.h"
#include "lib/pair/pairs.h"

struct open_pair {
	struct record entry;
	u64 key;
	u64 stack, frame_key; /* of a uprobe's call that has a stack pointer, or 0 */
	struct open_pair *older, *newer;
	struct open_pair *outer, *inner; /* the entries of one key, as in a recursion */
	struct pair_role *role;		 /* of the entry; null for the scheduler's pairs */
	/* If ->entry is also the exit of a call, a copy of that call's entry; else null. */
	struct record *earlier;
	s32 tid;	    /* the thread of both halves, or 0 if it may be any */
	u32 depth;	    /* how many entries of the key there were, with this one */
	bool is_unselected; /* ->entry failed its filter, or wakes an unknown thread */
	bool may_be_over;   /* the pair may have ended unseen, so never print it as unfinished */
	bool is_missed;	    /* it is counted in ->missed of its role */
	bool saw_exec, saw_rename;
};

struct open_pairs {
	const struct stage *stage; /* the pair stage */
	struct idmap innermost, by_frame;
	struct open_pair *oldest, *newest;
	size_t count;
	struct gap *gaps; /* those that may not have ended yet */
	size_t gap_count;
	bool warned;
};

static inline struct open_pair *open_pairs_find(const struct open_pairs *open, u64 key)
{
	return idmap_get(&open->innermost, key);
}

/*
 * Keeps a copy of @entry as the innermost for @key. At PAIRS_OPEN_MAX, gives up the oldest. Fill in
 * the result, and then call open_pairs_admit().
 */
struct open_pair *open_pairs_add(struct open_pairs *open, u64 key, struct record *entry);

/* Gives @pair up if its entry lies in a gap. */
void open_pairs_admit(struct open_pairs *open, struct open_pair *pair);

/* Makes @pair the innermost for another key. */
void open_pairs_move(struct open_pairs *open, struct open_pair *pair, u64 key);

/* Prints @exit with @pair's entry and their duration, and drops the pair. */
void open_pairs_complete(struct open_pairs *open, struct open_pair *pair, struct record *exit);

/* Prints @line, which began at its own time and was still going on at @end. */
void open_pairs_print_unfinished(struct open_pairs *open, struct record *line, u64 end);

/* Prints the entry as unfinished if it was certainly still open at @end. Otherwise gives it up. */
void open_pairs_finish(struct open_pairs *open, struct open_pair *pair, u64 end);

/* Prints the entry as unpaired, and drops the pair. */
void open_pairs_give_up(struct open_pairs *open, struct open_pair *pair);

/* Gives up every entry with @key, the outermost first. */
void open_pairs_give_up_key(struct open_pairs *open, u64 key);

/* Frees @pair, and tells the ledger that its entry is left out. */
void open_pairs_drop(struct open_pairs *open, struct open_pair *pair, enum left_out_reason reason);

/* Gives up the entries whose exits @gap may hide, and those that will begin in it. */
void open_pairs_gap(struct open_pairs *open, const struct gap *gap);

/* Call only when no entry is open. */
void open_pairs_free(struct open_pairs *open);

/* A key for the pairs of one kind in one task, which is a tid or from call_frame_task(). */
static inline u64 open_pairs_task_key(size_t kind, u64 task)
{
	return task >> 32 ? idmap_mix(idmap_mix(0, kind), task) | BIT(63) : (u64)kind << 32 | task;
}
