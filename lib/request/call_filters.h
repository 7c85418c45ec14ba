/*
 * With --pair, a filter on either half of a call selects the whole call.
 *
 * The kernel filters each half by itself. If it dropped one call's exit and the next call's entry,
 * the two halves that were left would look like one call. So the kernel keeps only the tests that
 * give the same result for both halves, and those that only it can make. The pair stage makes the
 * others, once it has both halves.
 */
#pragma once

#include "lib/event/event.h"
#include "options.h"

/*
 * Divides the filters of the entry and exit of each call that is to be paired, and sets ->half in
 * both events. Also has a uprobe's halves sample the stack pointer, for the run or for decode.
 */
void call_filters_settle(const struct events *events, const struct options *options);

/* Whether each of two filters has a part, between its &&, that the other lacks. Either may be null.
 */
bool call_filters_diverge(const char *first, const char *second);

/* The ->half of a recording's event, all of whose @filter was the kernel's. */
struct half_filter call_filters_of_recorded(const char *filter, const struct trace_format *format);
