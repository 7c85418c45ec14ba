/* The copying of an AUX area's bytes to the log, just before the records that name them. */
#pragma once

#include "lib/script/runner.h"

/* Logs the bytes of each AUX record among the @size bytes at @from in the ring of @mapping. */
void runner_drain_aux(struct runner *r, const struct runner_mapping *mapping, u64 from, u64 size);

/*
 * A PMU reports its latest bytes only when it stops, so this disables the event @fd if the process
 * has its AUX area mapped. For null, it does so for every event. Call it before the last drain of
 * an area that is about to go.
 */
void runner_stop_aux(struct runner *r, const struct runner_fd *fd);
