/*
 * The filter that the kernel gets: the user's, with numbers for its words, less perf2json's
 * calls.
 */
#pragma once

#include "lib/plan/plan.h"

struct filter_facts {
	int command_pid;	     /* 0 if there is no command */
	const struct target *target; /* of the run as a whole */
	const char *self_filter;     /* from filter_hiding() */
};

/* The filter that hides the calls of this process's @tids. The caller frees it. */
char *filter_hiding(const struct numbers *tids);

/* The filter that leaves out the tasks named @comm. The caller frees it. */
char *filter_without_comm(const char *comm);

/* Sets @p->filter, which is null if the event has none. */
struct error *filter_build(struct planned *p, const struct filter_facts *facts);

/*
 * What "added" shows of the filter, or null; the caller frees it. That is all of it if it has words
 * or the $PID of --pid, and otherwise only the part that hides perf2json.
 */
char *filter_added(const struct planned *p, const struct filter_facts *facts);
