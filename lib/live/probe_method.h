/* Choosing how a uprobe's points are used (lib/probe/points.h), once its attr and filter are final.
 */
#pragma once

#include "lib/event/event.h"

/*
 * Sets the method in @event's probe, and adds the sample fields that the method needs. @event and
 * its probe are a run's copies. Fails if no method would be both right and safe.
 */
struct error *probe_method_choose(struct event *event);

/* Notes where the kernel's format for @event has each POINT_FIELD_*. */
void probe_method_read_format(struct event *event, struct trace_format *kernels);
