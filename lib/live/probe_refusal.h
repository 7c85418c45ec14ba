/* Why the kernel has refused a probe's definition. */
#pragma once

#include "lib/event/probe.h"

/* @line, which defines @event, got the errno @code. @root is tracefs, which logs the reason. */
struct error *probe_refusal(const struct event *event, const char *line, int code, int root);
