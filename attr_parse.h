/* JSON to perf_event_attr and back, driven by the table in lib/abi/fields.c. */
#pragma once

#include <jansson.h>

#include "lib/abi/arch.h"
#include "lib/event/event_name.h"

/* Lays the keys of the object @json over the attr of @event, and notes them as written. */
struct error *attr_parse(const json_t *json, const struct name_sources *sources,
			 struct event *event);

/* The keys that are not zero. Parsed again, they give the same attr. */
json_t *attr_to_json(const struct attr *attr, const struct arch *arch);

/* The same for an event of this machine, with the zeros that were written. */
json_t *attr_event_to_json(const struct event *event, const char *pmu_root);

/* The keys and mask bits that @attr has beyond @base. */
json_t *attr_additions_to_json(const struct attr *attr, const struct attr *base);
