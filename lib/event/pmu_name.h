/* The event names that come from a PMU's directory in sysfs, or from the CPU's vendor. */
#pragma once

#include "lib/event/event_name.h"

/* Resolves "@pmu/@terms/". Terms that the PMU does not define go to terms_apply(). */
struct error *pmu_name_resolve(const char *root, const char *pmu, const struct strings *terms,
			       struct event *event);

/* Adds the PMUs that have an event named @alias: only core PMUs, if any of those has it. */
void pmu_name_find_alias(const char *root, const char *alias, struct strings *pmus);

/* Resolves "@alias/@terms/" on the @pmus that pmu_name_find_alias() found. */
struct error *pmu_name_resolve_alias(const char *root, const struct strings *pmus,
				     const char *alias, const struct strings *terms,
				     struct event *event);

/* Resolves a name in libpfm4's notation. */
struct error *pmu_name_resolve_vendor(const char *root, const char *name, struct event *event);

/* Sets the defaults of an event whose type and config are known. It counts if it cannot sample. */
void pmu_name_set_defaults(struct event *event, const char *root);

/* The PMU that has the vendor's event @name, or null. The caller frees it. */
char *pmu_name_of_vendor_event(const char *root, const char *name);
