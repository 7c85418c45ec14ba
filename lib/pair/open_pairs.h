/* The entries that wait for their exits, by key and by age. */
#pragma once

#include "lib/base/idmap.h"
#include "lib/pair/pairs.h"

struct open_pair {
	struct record entry;
	u64 key;
	struct open_pair *older, *newer;
	struct open_pair *outer, *inner; /* calls of one key nest, when a function recurses */
	const struct pair_role *role;	 /* of the entry; null for the scheduler's pairs */
	bool is_doubtful; /* a wakeup of an unknown thread; never printed as unpaired */
};

struct open_pairs {
	const struct stage *stage; /* the pair stage */
	struct idmap innermost;
	struct open_pair *oldest, *newest;
	size_t count;
	bool warned;
};

static inline struct open_pair *open_pairs_find(const struct open_pairs *open, u64 key)
{
	return idmap_get(&open->innermost, key);
}

/* Keeps a copy of @entry as the innermost for @key. At PAIRS_OPEN_MAX, gives up the oldest. */
struct open_pair *open_pairs_add(struct open_pairs *open, u64 key, struct record *entry);

/* Prints @exit with @pair's entry and their duration, and drops the pair. */
void open_pairs_complete(struct open_pairs *open, struct open_pair *pair, struct record *exit);

/* Prints the entry as unpaired, and drops the pair. */
void open_pairs_give_up(struct open_pairs *open, struct open_pair *pair);

/* Gives up every entry with @key, the outermost first. */
void open_pairs_give_up_key(struct open_pairs *open, u64 key);

/* Frees @pair, and tells the ledger that its entry is left out. */
void open_pairs_drop(struct open_pairs *open, struct open_pair *pair, enum left_out_reason reason);

/* A key for the pairs of one kind in one thread. Keys that are hashes have bit 63 set. */
static inline u64 open_pairs_thread_key(size_t kind, s32 tid)
{
	return (u64)kind << 32 | (u32)tid;
}
