/*
 * What a recording says about loss, with nothing counted twice.
 *
 * The kernel tells of a full ring with a LOST record, but only once there is room
 * again. So perf, since 6.1, ends by reading each fd's total, which it stores in
 * the shape of a LOST_SAMPLES. Those totals include what the LOST records
 * reported, so only the excess is further loss.
 */
#pragma once

#include "lib/pipeline/pipeline.h"

/*
 * Takes perf's own LOST_SAMPLES out of @batch, and gives their totals to @ledger. Returns true if
 * one may be either perf's or the kernel's; it is then kept as the kernel's.
 */
bool loss_sift(struct ledger *ledger, struct batch *batch, const struct catalog *catalog);

/* At the end: says how exact the loss is. @is_uncertain if loss_sift() ever returned true. */
void loss_explain(struct pipeline *pipeline, bool is_uncertain);
