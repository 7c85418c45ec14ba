/*
 * The PMUs that an event opens on. One name may stand for several: a PMU for each kind of core, or
 * the numbered instances of a unit outside the cores. It is still one event, with one total.
 */
#pragma once

#include "lib/event/event_name.h"

/* Adds the PMU @name to those of @event. @attr has the type and configs that it gets there. */
void event_pmu_add(struct event *event, const char *root, const char *name,
		   const struct attr *attr);

/* Finds the PMUs of an event whose name did not give them. @expand lets a generic one have many. */
void event_pmu_find(struct event *event, const char *root, bool expand);

/* Gives @attr the type and configs for @pmu, apart from what the event's "attr" key has set. */
void event_pmu_apply(const struct event *event, const struct event_pmu *pmu, struct attr *attr);

/*
 * Keeps the CPUs of each PMU that stand for @wanted, and drops a PMU that has none. A shared PMU
 * counts the same things on every CPU of a package, so there one CPU stands for all.
 */
void event_pmu_narrow(struct event *event, const char *root, const struct numbers *wanted);

/* Opens @attr, disabled, on each PMU of @event, and closes it. Returns 0 or the first errno. */
int event_pmu_try(const struct event *event, const struct attr *attr);

/* False if a trial shows that the kernel takes each of these events, but not all as one group. */
bool event_pmu_group_fits(struct event *const *members, size_t count);
