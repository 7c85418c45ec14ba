/* The PMUs that sysfs describes under @root. Names cannot reach outside it. */
#pragma once

#include "lib/abi/perf.h"
#include "lib/base/number.h"

#define PMU_ROOT "/sys/bus/event_source/devices"

/* Adds the names of the PMUs, or of one PMU's events. Where there are none, it adds none. */
void pmu_list(const char *root, struct strings *names);
void pmu_list_events(const char *root, const char *pmu, struct strings *names);

/* False if there is no such PMU. */
bool pmu_type(const char *root, const char *pmu, u32 *type);

/* The PMU with @type, or null. The caller frees it. */
char *pmu_name(const char *root, u32 type);

/* The error for a PMU that is not there, with code ENOENT. */
struct error *pmu_unknown(const char *root, const char *pmu);

/* Applies terms such as "event=0x3c,umask=0" or the name of an event, as in perf. */
struct error *pmu_configure(const char *root, const char *pmu, const char *terms,
			    struct attr *attr);

/* Adds the CPUs that a PMU shared among several must be opened on; none for any other. */
void pmu_cpus(const char *root, const char *pmu, struct numbers *cpus);
