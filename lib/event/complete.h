/*
 * Completes an event with the defaults that depend on its target and on the run's options. The
 * order is complete_defaults(), then the user's "attr", then complete_event().
 */
#pragma once

#include "lib/event/event_name.h"

struct completion {
	const struct name_sources *sources;
	struct targets *targets; /* owns any target that the event turns out to need */
	bool named;		 /* the event was given by name, so it gets defaults */
	bool exact, is_recording;
	bool names, live_formats; /* --names; tracefs is the running kernel's, not a copy */

	/* From the options, for named events. */
	u64 frequency, period; /* 0 if not given */
	struct call_graph call_graph;
	bool count_only, unwind, no_inherit;
	bool mends_callchains; /* frames are worked out in this run, and fields may be added */

	const struct event *leader; /* of the event's group, if that is another event */
};

/* Sets a named event's rate, call graph and inherit. The event's "attr" may override them. */
void complete_defaults(struct event *event, const struct completion *completion);

/*
 * Loads the tracepoint's format, names an unnamed event, and adds defaults that depend on "attr".
 */
struct error *complete_event(struct event *event, const struct completion *completion,
			     struct warnings *warnings);

/* Whether @event, opened with @attr, happens only in the kernel: exclude_kernel leaves nothing. */
bool complete_is_kernel_only(const struct event *event, const struct attr *attr);
