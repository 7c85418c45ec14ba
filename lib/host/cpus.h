/* Which CPUs are online, as sysfs says under @root, and whether that has changed. */
#pragma once

#include "lib/base/number.h"

#define CPUS_ROOT "/sys/devices/system/cpu"

void cpus_online(const char *root, struct numbers *cpus);

/*
 * A number that is 0 while @cpu is offline, and is new each time it comes back,
 * so that even a short absence between two looks shows.
 */
u64 cpus_generation(const char *root, int cpu);

/* Adds the CPUs that are present and offline. */
void cpus_offline(const char *root, struct numbers *cpus);

/* A number that rises with each uevent, such as a CPU's coming online; 0 if sysfs has none. */
u64 cpus_uevent_count(void);

/* One more than the highest number that a CPU of this machine could have. */
size_t cpus_possible(void);

/* For each of the first @count CPUs, a number that rises whenever it runs. The caller frees it. */
u64 *cpus_activity(size_t count);

/* Whether the CPUs are those of QEMU's "-cpu max" for arm64. */
bool cpus_are_qemu_arm64(void);
