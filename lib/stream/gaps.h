/*
 * Finds the gaps of each ring, and hands them out in time order.
 *
 * A LOST record comes too late to protect a pair: the kernel writes it with the ring's next record,
 * which may be much later or never, and stamps it after that record. So gaps are found in each
 * batch as it is added, before its records or those of other rings are released.
 */
#pragma once

#include "lib/stream/batch.h"

/* A stretch of time in which records may have been missed. */
struct gap {
	u64 from, to;		     /* a record stamped ->from or ->to lies outside the gap */
	s32 tid;		     /* the only thread whose records were missed, or 0 */
	const struct source *source; /* the only event whose records were missed, or null */
};

/* The ->to of the last gap, which begins when the run ends. */
#define GAP_FOR_EVER (~0ULL)

/* A zeroed structure is empty. */
struct gaps {
	struct gap *items; /* in time order */
	size_t taken, count;
	struct idmap rings; /* what is known of each ring's last records */
	u64 newest;	    /* the latest timestamp of a recording so far */
};

void gaps_add(struct gaps *gaps, struct gap gap);

/* Adds the gaps in and around @batch, which is the next of its ring or of a recording. */
void gaps_find(struct gaps *gaps, const struct catalog *catalog, const struct batch *batch,
	       bool is_recording);

/* Removes the earliest gap, if it begins before @time. */
static inline bool gaps_take(struct gaps *gaps, u64 time, struct gap *gap)
{
	if (!gaps->count || gaps->items[gaps->taken].from >= time)
		return false;
	*gap = gaps->items[gaps->taken++];
	if (gaps->taken == gaps->count)
		gaps->taken = gaps->count = 0;
	return true;
}

void gaps_free(struct gaps *gaps);
