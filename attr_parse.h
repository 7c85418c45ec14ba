/* JSON to perf_event_attr, driven by the table in lib/abi/fields.c. */
#pragma once

#include <jansson.h>

#include "lib/event/event_name.h"

/* Sets the attr fields that the object @json names, and marks them in @event->written. */
struct error *attr_parse(const json_t *json, const struct name_sources *sources,
			 struct event *event);
