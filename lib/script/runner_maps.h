/* The steps that map, unmap and move an event's ring or AUX area. */
#pragma once

#include "lib/script/runner.h"

/* Maps a ring of the default size for @fd. On failure, ->result says why. */
bool runner_map_by_default(struct runner *r, struct runner_fd *fd);

/* This process's latest mapping of the ring of @fd, or of its AUX area; or null. */
struct runner_mapping *runner_mapping_of(const struct runner *r, const struct runner_fd *fd,
					 bool aux);

/* Removes each of this process's mappings of @fd. */
void runner_unmap_all(struct runner *r, struct runner_fd *fd);

/* Notes that an exec or the end of @process has removed its mappings. */
void runner_forget_mappings(struct runner *r, size_t process, bool were_drained);
