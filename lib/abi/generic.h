/* perf's names for the events that every machine numbers alike: hardware, cache and software. */
#pragma once

#include "lib/abi/perf.h"
#include "lib/base/mem.h"

/* Sets the type and config for a name such as "cycles", "L1-dcache-load-misses" or "r01c2". */
bool generic_find(const char *name, struct attr *attr);

/* Adds the usual name of each event, and if @aliases is set its other names too. */
void generic_list(struct strings *names, bool aliases);

/* A name for any attr, from its type and config. @pmu may be null. The caller frees it. */
char *generic_name(const struct attr *attr, const char *pmu);
