/* What must be looked at now and then during a run: whether the tasks live, and the CPUs. */
#pragma once

#include "lib/capture/plan.h"

struct vigil {
	size_t event, slot; /* every fd before this one has seen its task go */
	u64 *generations;   /* by CPU; see cpus_generation() */
	size_t cpu_count;
};

void vigil_init(struct vigil *vigil);

/* Whether every task that the plan follows has gone. Never, if it watches CPUs or cgroups. */
bool vigil_tasks_gone(struct vigil *vigil, const struct plan *plan);

/* Warns about each CPU that has gone or come since the last call, if that blinds an event. */
void vigil_check_cpus(struct vigil *vigil, const struct plan *plan, struct warnings *warnings);

void vigil_free(struct vigil *vigil);
