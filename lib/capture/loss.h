/* Loss that no LOST record reports: a ring that is full at the end has no room to write one. */
#pragma once

#include "lib/live/session.h"
#include "lib/pipeline/pipeline.h"

/* Whether the kernel's latest write left @ring no room for a record of the @largest size. */
bool loss_ring_was_full(const struct ring *ring, u64 largest);

/*
 * Reads each event's totals, and adds a LOST, stamped @time, for drops that the kernel never
 * reported. Call it once @pipeline has had every ring's last record.
 */
void loss_settle(const struct session *s, struct pipeline *pipeline, u64 time);
