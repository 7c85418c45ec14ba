/*
 * Deferred user callchains. With defer_callchain, a sample's callchain ends in
 * a cookie, and the user frames follow in a record of their own once the task
 * returns to user mode. Several samples may share one cookie.
 */
#pragma once

#include "lib/base/idmap.h"
#include "lib/record/record.h"

struct deferred {
	struct idmap chains; /* by cookie */
	u64 *joined;
};

/* Add a CALLCHAIN_DEFERRED record on reading it. Forget it once all older records are printed. */
void deferred_add(struct deferred *deferred, const struct record *rec);
void deferred_forget(struct deferred *deferred, const struct record *rec);

/*
 * Puts the user frames in the place of the cookie, in a copy that lasts until
 * the next call. Returns false if @sample waits for frames that have not come.
 */
bool deferred_join(struct deferred *deferred, struct sample *sample);

void deferred_free(struct deferred *deferred);
