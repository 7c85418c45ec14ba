/* Copying an AUX area's bytes to the log, just before the AUX records that refer to them. */
#pragma once

#include "lib/script/runner.h"

/* Logs the bytes of each AUX record among the @size bytes at @from in the ring of @mapping. */
void runner_drain_aux(struct runner *r, const struct runner_mapping *mapping, u64 from, u64 size);

/*
 * Disables the event @fd, or for null every event, if this process has its AUX area mapped. A PMU
 * reports its last bytes of trace only when it stops, so call this before the final drain.
 */
void runner_stop_aux(struct runner *r, const struct runner_fd *fd);
