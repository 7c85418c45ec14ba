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
 * Takes the closing records of perf and perf2json out of @batch, and tells the ledger. Returns true
 * if a LOST_SAMPLES may be either a total or the kernel's; it is then kept as the kernel's.
 */
bool loss_sift(struct pipeline *pipeline, struct batch *batch);

/* At the end: says how exact the loss is. @is_uncertain if loss_sift() ever returned true. */
void loss_explain(struct pipeline *pipeline, bool is_uncertain);
