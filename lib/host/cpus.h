/* Which CPUs are online, as sysfs says under @root, and whether that has changed. */
#pragma once

#include "lib/base/number.h"

#define CPUS_ROOT "/sys/devices/system/cpu"

void cpus_online(const char *root, struct numbers *cpus);

/*
 * Returns 0 while @cpu is offline, and a new number each time @cpu comes back online. So a caller
 * can tell that @cpu was offline between two calls.
 */
u64 cpus_generation(const char *root, int cpu);

/* Adds the CPUs that are present and offline. */
void cpus_offline(const char *root, struct numbers *cpus);

/* A number that rises with each uevent, such as a CPU's coming online; 0 if sysfs has none. */
u64 cpus_uevent_count(void);

/* One more than the highest number that a CPU of this machine could have. */
size_t cpus_possible(void);

/*
 * An array with a number for each of the first @count CPUs, which rises while that CPU runs. The
 * caller frees the array.
 */
u64 *cpus_activity(size_t count);

/* Whether the CPUs are those of QEMU's "-cpu max" for arm64. */
bool cpus_are_qemu_arm64(void);
