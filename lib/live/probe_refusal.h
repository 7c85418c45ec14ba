/* Why the kernel has refused a probe's definition. */
#pragma once

#include "lib/event/event_probe.h"

/* @line, which defines @event, got the errno @code. @root is tracefs, which logs the reason. */
struct error *probe_refusal(const struct event *event, const char *line, int code, int root);

/*
 * The kernel has no signed bit fields, which is also how it fetches a part of a register. This
 * refuses a filter that needs the sign of one. @kernels is the format that the kernel gave.
 */
struct error *probe_refuse_signed_bits(const struct event *event,
				       const struct trace_format *kernels);
