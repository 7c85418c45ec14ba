/*
 * An event that is a kprobe or a uprobe, and its definition: the line in tracefs's kprobe_events
 * or uprobe_events that turns the probe into a tracepoint.
 */
#pragma once

#include "lib/event/event.h"
#include "lib/probe/probe.h"

static inline bool probe_is_return(const struct event *event)
{
	return event->probe && event->attr.config & 1;
}

/*
 * "FILE:OFFSET" or "FUNCTION+OFFSET", which is the same for a probe and its return probe. Null for
 * an event that is not a probe. The caller frees the text.
 */
char *probe_place(const struct event *event);

/* Whether @event needs something that a definition offers and the probe PMU does not. */
bool probe_wants_definition(const struct event *event);

/* Points @attr at the tracepoint that @event's definition made. False if there is no definition. */
bool probe_redirect(const struct event *event, struct attr *attr);

/* Whether @text, a path or a function's name, can be written in a definition unchanged. */
bool probe_definition_takes(const char *text);

/*
 * Adds the @lines that define @event under @name, which is "GROUP/EVENT": one for each point.
 * @place is the path or function to write, or null for a kprobe on an address.
 */
void probe_definition(const struct event *event, const char *name, const char *place,
		      struct strings *lines);

/* Whether the named probe @event has any point but the one that its attr gives. */
bool probe_has_other_points(const struct event *event);

/*
 * Whether @event must put its function's caller into each callchain. A live run finds that caller
 * from sampled registers and stack, but perf would take a recording with those for one to unwind.
 */
bool probe_needs_caller(const struct event *event);

/* The error for a return that can be probed neither way, for @reason and for @harm. */
struct error *probe_refuse_return(const char *function, const char *reason, const char *harm);
