/* Mapping the rings of a plan within the locked-memory budget, and joining the events to them. */
#pragma once

#include "lib/host/limits.h"
#include "lib/live/fds.h"
#include "ring.h"

struct rings {
	struct ring *items; /* as in the plan; one whose writers have all gone stays unmapped */
	int *keepers;
	size_t count;
	u64 pages; /* of each */

	/*
	 * Null unless the rings are only on trial. Allocating their pages is most of a trial's
	 * cost, so one page stands for a size that an earlier trial has shown to fit.
	 */
	struct numbers *known_sizes;
};

/* The data pages that each of @count rings has by default. */
u64 rings_default_pages(size_t count, const struct limits *limits);

/* Serves the open events that have @after_exec. With @pages 0, it takes the most that fit. */
struct error *rings_map(struct rings *rings, const struct plan *plan, const struct fds *fds,
			bool after_exec, u64 pages, const struct limits *limits);

void rings_free(struct rings *rings);
