/*
 * A recording of cgroups has only the names and mappings that are reported inside those cgroups. A
 * running process that is moved in reports none, so they are read from procfs at its first sample.
 */
#pragma once

#include "lib/base/idmap.h"
#include "lib/live/engine.h"

/* A zeroed one does nothing. */
struct newcomers {
	const struct planned *mappings; /* the event of ROLE_MAPPINGS on the cgroups */
	struct idmap known;		/* the pids whose mappings the recording has */
};

void newcomers_init(struct newcomers *newcomers, const struct plan *plan);

/* Adds COMM and MMAP2 records to @pass for each process in it that the recording does not know. */
void newcomers_introduce(struct newcomers *newcomers, const struct catalog *catalog,
			 const struct plan *plan, struct pass *pass);

void newcomers_free(struct newcomers *newcomers);
