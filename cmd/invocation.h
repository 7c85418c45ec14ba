/*
 * One call of perf2json: its arguments, and the output that it prints to. main() finishes the
 * invocation after the subcommand has returned, so a failed run still ends its stream properly.
 */
#pragma once

#include "lib/output/output.h"
#include "options.h"

struct pipeline;

struct invocation {
	struct options options;
	struct strings operands;
	struct output *output;	   /* once invocation_output() has opened it; main() closes it */
	struct pipeline *pipeline; /* once invocation_pipeline() has made it; main() closes it */
	bool finished;
	int status; /* the exit status if there is no error */
};

/* Opens stdout, or the file of -o, as ->output. */
struct error *invocation_output(struct invocation *call);

/* Calls invocation_output(), and sets up ->pipeline for a stream of records. */
struct error *invocation_pipeline(struct invocation *call);

/*
 * Starts handling signals (lib/host/signals.h). A signal that abandons the run also stops waiting
 * for the reader of ->output.
 */
struct error *invocation_signals(struct invocation *call, bool even_if_ignored);

/* Closes ->output, once the stream has its last line. Returns the error to exit with. */
struct error *invocation_close(struct invocation *call, struct error *err);

/*
 * Closes ->pipeline with @err, then ->output, unless done already. Returns the error to exit with.
 */
struct error *invocation_finish(struct invocation *call, struct error *err);
