/* What must be looked at now and then during a run: whether the tasks live, and the CPUs. */
#pragma once

#include "lib/plan/plan.h"

struct monitor {
	size_t event, slot; /* every fd before this one has seen its task go */
	u64 *generations;   /* by CPU; see cpus_generation() */
	size_t cpu_count;
};

void monitor_init(struct monitor *monitor);

/* Whether every task that the plan follows has gone. Never, if it watches CPUs or cgroups. */
bool monitor_tasks_gone(struct monitor *monitor, const struct plan *plan);

/* Warns about each CPU that has gone or come since the last call, if that blinds an event. */
void monitor_check_cpus(struct monitor *monitor, const struct plan *plan,
			struct warnings *warnings);

void monitor_free(struct monitor *monitor);
