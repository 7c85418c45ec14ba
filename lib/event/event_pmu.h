/*
 * The PMUs that an event opens on. One name may stand for several: a PMU for each kind of core, or
 * the numbered instances of a unit outside the cores. It is still one event, with one total.
 */
#pragma once

#include "lib/event/event_name.h"

/* Adds the PMU @name to those of @event. @attr has the type and configs that it gets there. */
void event_pmu_add(struct event *event, const char *root, const char *name,
		   const struct attr *attr);

/*
 * Finds the PMUs of an event whose name did not give them. With @expand, a generic hardware event
 * gets the PMU of every kind of core.
 */
void event_pmu_find(struct event *event, const char *root, bool expand);

/* Gives @attr the type and configs for @pmu, apart from what the event's "attr" key has set. */
void event_pmu_apply(const struct event *event, const struct event_pmu *pmu, struct attr *attr);

/*
 * Restricts each PMU of @event to the CPUs in @wanted, and drops a PMU that has none left. A shared
 * PMU counts for a whole package, so its CPU is kept if any CPU of that package is wanted.
 */
void event_pmu_narrow(struct event *event, const char *root, const struct numbers *wanted);

/* Opens @attr, disabled, on each PMU of @event, and closes it. Returns 0 or the first errno. */
int event_pmu_try(const struct event *event, const struct attr *attr);

/* False if a trial open shows that the kernel takes each of @members, but not all as one group. */
bool event_pmu_group_fits(struct event *const *members, size_t count);

/* Whether the PMU of @event has an AUX area, as those of Intel PT, CoreSight and SPE have. */
bool event_pmu_has_aux(const struct event *event);
