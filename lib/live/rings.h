/* Mapping the rings of a plan within the locked-memory budget, and joining the events to them. */
#pragma once

#include "lib/host/limits.h"
#include "lib/live/fds.h"
#include "ring.h"

struct rings {
	struct ring *items; /* by index in the plan; unmapped if no open fd writes to it */
	int *owner_fds;	    /* of the event that owns each ring, if no slot has it; or -1 */
	size_t count;
	u64 pages;     /* data pages in each ring */
	u64 aux_pages; /* in each AUX area; 0 if there is none */

	/*
	 * Null unless the rings are mapped only as a trial, for explain. Allocating pages is most
	 * of a trial's cost, so a size that is listed here as having fitted before is mapped as one
	 * page.
	 */
	struct numbers *known_sizes;
};

/* The data pages that each of @count rings has by default. */
u64 rings_default_pages(size_t count, const struct limits *limits);

/*
 * Maps the rings of the open events whose ->after_exec equals @after_exec, and redirects those
 * events to them. If @pages is 0, a ring gets the default size, or the largest that fits. The same
 * goes for @aux_pages and the AUX areas.
 */
struct error *rings_map(struct rings *rings, const struct plan *plan, const struct fds *fds,
			bool after_exec, u64 pages, u64 aux_pages, const struct limits *limits);

/*
 * For a CPU that has come online. Call rings_let_go() before closing the old @fd of @slot, and
 * rings_join() to make the new one write to the slot's ring. It returns 0 or the errno.
 */
void rings_let_go(struct rings *rings, const struct slot *slot, int fd);
int rings_join(struct rings *rings, const struct planned *p, const struct slot *slot, int fd);

void rings_free(struct rings *rings);
