/* What follows from an event's name, target and attr once all three are known. */
#pragma once

#include "lib/event/event_name.h"

struct completion {
	const struct name_sources *sources;
	struct targets *targets; /* owns any target that the event turns out to need */
	bool named;		 /* by "event", so it has defaults */
	bool exact;
	bool names,
		live_formats; /* --names; formats are the running kernel's, not a saved copy's */

	/* From the options, for named events. */
	u64 frequency, period; /* 0 if not given */
	struct call_graph call_graph;
	bool count_only, unwind, pairs_calls, no_inherit;

	const struct event *leader; /* of the event's group, if that is another event */
};

/* The defaults of a named event from its target and the options. They go in before its attr. */
void complete_defaults(struct event *event, const struct completion *completion);

/* The defaults that depend on the attr, the format, and a name if it has none. */
struct error *complete_event(struct event *event, const struct completion *completion,
			     struct warnings *warnings);
