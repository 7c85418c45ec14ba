/* Which ring each fd writes to, and the copying of records from the rings to the log. */
#pragma once

#include "lib/script/runner.h"

/*
 * Adds the ring that @m is the first mapping of, and notes that the fd of @m writes to that ring.
 */
void runner_add_ring(struct runner *r, const struct runner_mapping *m);

/* Frees the table's entry for @ring, which may be null, if no mapping and no fd points to it. */
void runner_free_ring(struct runner *r, struct runner_ring *ring);

/*
 * Both functions note that @fd now writes to @ring, or to no ring if @ring is null. runner_attach()
 * also logs the change.
 */
void runner_set_ring(struct runner *r, struct runner_fd *fd, struct runner_ring *ring);
void runner_attach(struct runner *r, struct runner_fd *fd, struct runner_ring *ring);

/*
 * Copies new records to the log from the ring of @fd, or from all this process's rings if @fd is
 * null.
 */
void runner_drain(struct runner *r, const struct runner_fd *fd);

/* Stops draining through @m. If no other mapping can drain the ring, logs LOG_FORSAKEN. */
void runner_forsake(struct runner *r, struct runner_mapping *m);

/* Calls runner_forsake() for every mapping of another process. */
void runner_forsake_others(struct runner *r);
