/* Filters that keep or leave out particular tasks. The caller frees each text. */
#pragma once

#include "lib/base/number.h"

/* The filter that leaves out @tids, which are threads of this process. */
char *filter_hiding(const struct numbers *tids);

/* The filter that leaves out the tasks named @comm. */
char *filter_without_comm(const char *comm);

/* Sets *@filter to @text with @pids, of which there is at least one, in place of $PID. */
struct error *filter_put_pids(const char *text, const struct strings *pids, char **filter);
