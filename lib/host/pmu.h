/* The PMUs that sysfs describes under @root. A name such as "../x" cannot escape from @root. */
#pragma once

#include "lib/abi/perf.h"
#include "lib/base/number.h"

#define PMU_ROOT "/sys/bus/event_source/devices"

/* Adds the names of the PMUs, or of one PMU's events or terms. There may be none. */
void pmu_list(const char *root, struct strings *names);
void pmu_list_events(const char *root, const char *pmu, struct strings *names);
void pmu_list_terms(const char *root, const char *pmu, struct strings *names);

/* Adds the PMUs of the CPUs themselves. A machine with several kinds of core has one for each. */
void pmu_list_cores(const char *root, struct strings *names);

/*
 * Adds the PMU called @name, or if there is none, the PMUs that match @name as a glob. The glob may
 * omit a PMU's "uncore_" prefix and its instance number, and may match the PMU's "alias" file
 * instead. As in perf, "default_core" means every PMU of pmu_list_cores().
 */
void pmu_match(const char *root, const char *name, struct strings *names);

/* The length of @pmu without the number of its instance, as in "uncore_imc_0". */
size_t pmu_stem_length(const char *pmu);

/* False if there is no such PMU. */
bool pmu_type(const char *root, const char *pmu, u32 *type);

/* The PMU with @type, or null. The caller frees it. */
char *pmu_name(const char *root, u32 type);

/* The error for a PMU that is not there, with code ENOENT. */
struct error *pmu_unknown(const char *root, const char *pmu);

/* The line in a PMU's @file under @dir, which may be ".", or null. The caller frees it. */
char *pmu_read(const char *root, const char *pmu, const char *dir, const char *file);

/* The PMU's own spelling of @event, which may be in any case, or null. The caller frees it. */
char *pmu_find_event(const char *root, const char *pmu, const char *event);

/* Adds the CPUs in a shared (uncore) PMU's "cpumask" file. Other PMUs have none. */
void pmu_cpus(const char *root, const char *pmu, struct numbers *cpus);

/*
 * Adds the CPUs in a core PMU's "cpus" file, which exists if there are several kinds of core, or on
 * Arm.
 */
void pmu_core_cpus(const char *root, const char *pmu, struct numbers *cpus);

/* The physical package of @cpu, read from the sysfs that contains @root; -1 if unknown. */
int pmu_cpu_package(const char *root, int cpu);
