/* A perf_event_attr as JSON, in the form that attr_parse() reads. */
#pragma once

#include <jansson.h>

#include "lib/abi/arch.h"
#include "lib/event/event.h"

/* The fields of @attr that are not zero. attr_parse() turns the result back into @attr. */
json_t *attr_to_json(const struct attr *attr, const struct arch *arch);

/* Like attr_to_json(), plus the zeros that the user wrote, and with the PMU by its name. */
json_t *attr_event_to_json(const struct event *event, const char *pmu_root);

/* The keys and mask bits that @attr has beyond @base. */
json_t *attr_additions_to_json(const struct attr *attr, const struct attr *base);
