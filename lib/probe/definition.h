/* The two texts that stand for a probe in tracefs: its definition, and its format. */
#pragma once

#include "lib/probe/probe.h"

/* Whether the probe should be defined in tracefs, since the PMU would do less. */
bool probe_wants_definition(const struct event *event);

/* Makes @attr, which is @event's, that of its tracepoint. False if it has no definition. */
bool probe_redirect(const struct event *event, struct attr *attr);

/* Whether @text, a path or a function, can stand in a definition as it is. */
bool probe_definition_takes(const char *text);

/*
 * The line for kprobe_events or uprobe_events that defines @event as @name, which is
 * "GROUP/EVENT". @place stands for the event's file or function. The caller frees it.
 */
char *probe_definition(const struct event *event, const char *name, const char *place);

/*
 * The format of a probe's payload, with the types that the user meant: the kernel's own
 * knows no pointers, enums or argv. Its name, id and offsets are those of @kernels, the
 * format that the kernel made of the definition; without one, they are a forecast.
 */
struct error *probe_format(const struct probe *probe, bool on_return,
			   const struct trace_format *kernels, struct trace_format **format);
