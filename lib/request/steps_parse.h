/* Reads `steps`, and refuses whatever can be seen to be wrong before anything runs. */
#pragma once

#include "lib/request/steps.h"

/* Every error is an ERROR_REQUEST that points into /steps. */
struct error *steps_parse(struct script *script, const json_t *steps, const struct events *events,
			  const struct name_sources *sources, bool has_command);

void steps_free(struct script *script);
