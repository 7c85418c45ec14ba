/*
 * What a recording says about loss, with nothing counted twice.
 *
 * The kernel tells of a full ring with a LOST record, but only once there is room
 * again. So perf, since 6.1, ends by reading each fd's total, which it stores in
 * the shape of a LOST_SAMPLES. Those totals are bookkeeping: they repeat the LOST
 * records, and only what they have beyond them is news.
 */
#pragma once

#include "lib/stream/batch.h"

/* Zeroed, it is at the start. */
struct loss {
	u64 reported;	/* by LOST records */
	u64 totals;	/* by perf's closing totals */
	bool uncertain; /* a LOST_SAMPLES may be either's, and was kept as the kernel's */
};

/*
 * Takes perf's own LOST_SAMPLES out of @batch. Where events share their rings,
 * only those totals tell whose records were lost, so they go to each source's ->lost.
 */
void loss_sift(struct loss *loss, struct batch *batch, const struct catalog *catalog);

/* What the kernel had no room to report. */
static inline u64 loss_unreported(const struct loss *loss)
{
	return loss->totals > loss->reported ? loss->totals - loss->reported : 0;
}
