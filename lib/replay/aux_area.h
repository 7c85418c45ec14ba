/*
 * Processor traces (Intel PT, CoreSight, SPE) go to an AUX area beside the ring. decode does
 * not print them, so it warns, lest such a recording seem almost empty.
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

/* Warns that AUX data is not printed, and if some was lost. The file has @stored bytes of it. */
void aux_report(const struct aux_tally *tally, u64 stored, struct ledger *ledger,
		struct warnings *warnings);
