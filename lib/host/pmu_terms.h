/* Sets an attr's bits from a PMU's terms, as the PMU's format files in sysfs describe. */
#pragma once

#include "lib/abi/perf.h"
#include "lib/base/error.h"

/* Applies terms such as "event=0x3c,umask=0" or the name of an event, as in perf. */
struct error *pmu_configure(const char *root, const char *pmu, const char *terms,
			    struct attr *attr);

/* Like pmu_configure(), and sets *@event to the sysfs event that the terms name, if any. */
struct error *pmu_configure_event(const char *root, const char *name, const char *terms,
				  struct attr *attr, char **event);

/* Ties the generic hardware or cache event in @attr to the core PMU that has @type. */
void pmu_bind_generic(struct attr *attr, u32 type);
