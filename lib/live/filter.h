/* Each planned event's filter for the kernel: the user's, and the test that hides perf2json. */
#pragma once

#include "lib/filter/tasks.h"
#include "lib/plan/plan.h"

struct filter_facts {
	int command_pid;	     /* 0 if there is no command */
	const struct target *target; /* of the run as a whole */
	const char *self_filter;     /* from filter_hiding() */
};

/* Sets @p->filter, which is null if the event has none. */
struct error *filter_build(struct planned *p, const struct filter_facts *facts);

/*
 * What "added" shows, or null; the caller frees it. That is the kernel's whole filter if the user's
 * was rewritten, and otherwise only the part that hides perf2json.
 */
char *filter_added(const struct planned *p, const struct filter_facts *facts);
