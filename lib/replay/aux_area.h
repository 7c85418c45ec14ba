/*
 * Processor traces (Intel PT, CoreSight, SPE) go to an AUX area beside the ring. decode does
 * not print them, but must not let a recording of them pass for one with little in it.
 */
#pragma once

#include "lib/stream/batch.h"
#include "lib/stream/ledger.h"

/* What the kernel's AUX records say. Zeroed, there were none. */
struct aux_tally {
	u64 bytes;
	u64 gaps; /* records that say that trace data was dropped */
};

void aux_count(struct aux_tally *tally, const struct batch *batch);

/* Warns of what was left out, and of what is missing. The recording holds @stored bytes of it. */
void aux_report(const struct aux_tally *tally, u64 stored, struct ledger *ledger,
		struct warnings *warnings);
