/*
 * Turns the hits of a uprobe's points (lib/probe/points.h) into calls and returns, before they are
 * decoded. A mark is noted and dropped. The hit of a ret becomes the sample that the kernel's
 * return probe would have written, with the state just after the ret, so no later stage knows of
 * exits. In a run that is recorded, the callchain of an entry gains the caller.
 */
#pragma once

#include "lib/base/idmap.h"
#include "lib/record/source.h"

/* Zeroed, it is empty. */
struct probe_hits {
	struct idmap
		marks; /* by call; the value is a tail call's return address, or else not null */
	u8 *sample;    /* the last sample that was rewritten */
};

/*
 * @data is a sample of @source, which has ->points. Returns the sample to decode, which lasts until
 * the next call; or null if the hit is neither a call nor a return.
 */
const u8 *probe_hits_take(struct probe_hits *hits, struct source *source, const u8 *data);

/* Call this where records were lost, since the hit that a mark waits for may be among them. */
void probe_hits_forget(struct probe_hits *hits);

void probe_hits_free(struct probe_hits *hits);
