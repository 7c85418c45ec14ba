/* Where a group is opened for each of its tasks or cgroups: on which CPUs, and on which PMUs. */
#pragma once

#include "lib/plan/plan.h"

struct place {
	int cpu;	 /* -1 follows a task anywhere */
	const char *pmu; /* null if no member names one */
};

struct places {
	struct place *items; /* the caller frees it */
	size_t count;
};

struct places places_of(const struct planned *leader, const struct numbers *online);

/* Which of its PMUs @event opens on at @place; null if it has none. */
const struct event_pmu *places_pmu(const struct event *event, const struct place *place);
