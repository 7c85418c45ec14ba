/* The events of this machine, or the functions and USDT probes of a file. */
#pragma once

#include "lib/output/output.h"
#include "options.h"

/* Prints a line for each event that one of @patterns matches; with none, for every event. */
struct error *list_events(const struct strings *patterns, const struct options *options,
			  struct output *out);
