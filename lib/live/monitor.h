/* Periodic checks during a run: whether the traced tasks have exited, and CPU hotplug. */
#pragma once

#include "lib/live/fds.h"

struct monitor {
	size_t event, slot; /* the tasks of all earlier fds are known to have exited */
	struct watched_cpu *cpus;
	size_t cpu_count;
	bool any_absent; /* some CPU was offline at the start */
	u64 checked_at, uevents;

	/* If set, opens the CPU-wide events again on a CPU that has come online; false if it fails.
	 */
	bool (*reopen)(void *context, int cpu);
	void *context;
};

/* Call before the events are opened on the CPUs that are @online. */
void monitor_init(struct monitor *monitor, const struct numbers *online);

/* False if the plan watches CPUs or cgroups, which never end. */
bool monitor_follows_tasks(const struct plan *plan);

/* Whether every task that the plan follows has gone. */
bool monitor_tasks_gone(struct monitor *monitor, const struct plan *plan, const struct fds *fds);

/*
 * Warns of each CPU that has gone offline or come online, if an event misses that CPU as a result.
 * Returns whether such a CPU has run. Unless @is_last, it checks once a second, or with ->reopen
 * after each uevent.
 */
bool monitor_check_cpus(struct monitor *monitor, const struct plan *plan, bool is_last,
			struct warnings *warnings);

void monitor_free(struct monitor *monitor);
