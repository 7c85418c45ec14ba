/* The steps on a mapping, and the copying of records from the rings to the log. */
#pragma once

#include "lib/script/runner.h"

/* Maps a ring of the default size for @fd. On failure, ->result says why. */
bool runner_map_by_default(struct runner *r, struct runner_fd *fd);

/* Removes the latest mapping of @fd. */
void runner_unmap(struct runner *r, struct runner_fd *fd);

/* Logs that @fd now writes to @ring, or to no ring if that is null. */
void runner_attach(struct runner *r, struct runner_fd *fd, struct runner_ring *ring);

/* Copies new records to the log: from the ring of @fd, or from every ring if @fd is null. */
void runner_drain(struct runner *r, const struct runner_fd *fd);
