/* Each planned event's filter for the kernel: the user's, the test that hides perf2json, and the
 * part of --where that the kernel can test. */
#pragma once

#include "lib/filter/tasks.h"
#include "lib/plan/plan.h"

struct filter_facts {
	int command_pid; /* 0 if there is no command */
	const struct options *options;
	const char *self_filter; /* from filter_hiding() */
};

/* Sets ->filter and ->narrowed_filter of @p. Each is null if the event has none. */
struct error *filter_build(struct planned *p, const struct filter_facts *facts);

/*
 * What "added" shows, or null; the caller frees it. That is the kernel's whole filter if the user's
 * was rewritten or narrowed, and otherwise only the part that hides perf2json.
 */
char *filter_added(const struct planned *p, const struct filter_facts *facts);

/*
 * Adds the processes whose threads @event's "common_pid == $PID" lists one by one. That test is
 * wrong for a later thread, so the run must end at the first; see ROLE_THREADS.
 */
void filter_list_unfollowed(const struct event *event, const struct filter_facts *facts,
			    struct numbers *pids);
