/* JSON to perf_event_attr and back, driven by the table in lib/abi/fields.c. */
#pragma once

#include <jansson.h>

#include "lib/abi/arch.h"
#include "lib/event/event_name.h"

/* Sets the attr fields that the object @json names, and marks them in @event->written. */
struct error *attr_parse(const json_t *json, const struct name_sources *sources,
			 struct event *event);

/* The fields of @attr that are not zero. attr_parse() turns the result back into @attr. */
json_t *attr_to_json(const struct attr *attr, const struct arch *arch);

/* Like attr_to_json(), plus the zeros that the user wrote, and with the PMU by its name. */
json_t *attr_event_to_json(const struct event *event, const char *pmu_root);

/* The keys and mask bits that @attr has beyond @base. */
json_t *attr_additions_to_json(const struct attr *attr, const struct attr *base);
