/* Why the kernel has refused a probe's definition. */
#pragma once

#include "lib/event/event_probe.h"

/*
 * Explains why writing @line, the definition of @event, failed with errno @code. @root is tracefs.
 */
struct error *probe_refusal(const struct event *event, const char *line, int code, int root);
