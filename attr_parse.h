/* JSON to perf_event_attr and back, driven by the table in lib/abi/fields.c. */
#pragma once

#include <jansson.h>

#include "lib/abi/arch.h"
#include "lib/abi/perf.h"

/* The keys that are not zero. Parsed again, they give the same attr. */
json_t *attr_to_json(const struct attr *attr, const struct arch *arch);
