/*
 * Options that would do nothing in this run, because of its format, events or target. Those that do
 * nothing in any run of a subcommand are refused by the table in options.c.
 */
#pragma once

#include "lib/event/event.h"
#include "options.h"

/* Refuses a flag that the settled output has no use for. A request's key is left alone. */
struct error *idle_check_output(const struct options *options);

/* For `decode`: calls idle_check_output(), and refuses the flags of a live run too. */
struct error *idle_check_decode(const struct options *options);

/*
 * Refuses a flag that none of @events has a use for. A request's key draws a warning at most, and
 * so does a flag beside a matrix, where another variant may use it.
 */
struct error *idle_check_events(const struct options *options, const struct events *events,
				struct warnings *warnings);
