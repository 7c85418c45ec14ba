/* Why the kernel has refused a probe's definition. */
#pragma once

#include "lib/event/event_probe.h"

/*
 * Explains why writing @line, the definition of @event, failed with errno @code. @root is tracefs.
 */
struct error *probe_refusal(const struct event *event, const char *line, int code, int root);

/*
 * The kernel fetches part of a register as a bit field, and its bit fields are unsigned. Refuses a
 * filter that needs the sign of such a field. @kernels is the probe's format as the kernel gives
 * it.
 */
struct error *probe_refuse_signed_bits(const struct event *event,
				       const struct trace_format *kernels);
