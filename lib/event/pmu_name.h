/* The event names that come from a PMU's directory in sysfs, or from the CPU's vendor. */
#pragma once

#include "lib/event/event_name.h"

/* "@pmu/@terms/". The terms that are not the PMU's own are applied as for any event. */
struct error *pmu_name_resolve(const char *root, const char *pmu, const struct strings *terms,
			       struct event *event);

/* Adds the PMUs that have an event named @alias. Those of the cores hide any others. */
void pmu_name_find_alias(const char *root, const char *alias, struct strings *pmus);

/* "@alias/@terms/", on the @pmus that were found for it. */
struct error *pmu_name_resolve_alias(const char *root, const struct strings *pmus,
				     const char *alias, const struct strings *terms,
				     struct event *event);

/* A name in libpfm4's notation. */
struct error *pmu_name_resolve_vendor(const char *root, const char *name, struct event *event);

/* Gives an event whose type and config are set the defaults that its one PMU allows. */
void pmu_name_set_defaults(struct event *event, const char *root);

/* The PMU that has the vendor's event @name, or null. The caller frees it. */
char *pmu_name_of_vendor_event(const char *root, const char *name);
