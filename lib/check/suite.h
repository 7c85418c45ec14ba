/* A suite is all the checks that one command line names. */
#pragma once

#include "lib/output/output.h"
#include "options.h"

/* The exit statuses that git bisect run understands. */
enum {
	BISECT_GOOD = 0,
	BISECT_BAD = 1,
	BISECT_SKIP = 125,
	BISECT_STOP = 128,
};

/*
 * Runs the checks in the files and directories of @operands, prints TAP on @output, and sets the
 * exit status. An error means that nothing has run.
 */
struct error *suite_run(const struct strings *operands, const struct options *options,
			struct output *output, int *status);
