/*
 * One live run of a request: make it, capture or explain it once, and free it.
 *
 * A process may make any number of runs, one after another, from one request
 * and into one output. A run changes neither the request nor, once it is freed,
 * the process. The caller owns the output, the signals and the exit status.
 */
#pragma once

#include "lib/output/output.h"
#include "lib/run/cache.h"
#include "request.h"

/* Everything that this points to must outlive the run. */
struct run_setup {
	const struct options *options;
	const struct request *request;
	struct output *output;
	struct warnings *warnings; /* from reading the request, or null; the run empties it */
	struct run_cache *cache;   /* null, or shared with other runs */
	/*
	 * Whether stderr has said that the whole machine is watched. If null, that is never said.
	 */
	bool *told_of_machine;
};

struct run;

MEM_RESULT struct run *run_new(const struct run_setup *setup);

/*
 * Opens the events, runs the command, and prints from START to SUMMARY. A returned error has
 * already been printed as an ERROR line. The caller must have called signals_take().
 */
struct error *run_capture(struct run *run);

/* Opens the events, runs nothing, and prints the one line of "perf2json explain". */
struct error *run_explain(struct run *run);

/* Plans the run, and returns the error if the request is at fault. Starts and opens nothing. */
struct error *run_vet(const struct run_setup *setup);

/* The command's exit status if the run ended because the command did; otherwise 0. */
int run_status(const struct run *run);

/*
 * Closes the events, and waits for a command that is still cleaning up. Both can be slow, so close
 * the output first, to spare its reader the wait.
 */
void run_free(struct run *run);

/* The line of "perf2json explain" for a request that could not even be read. */
void run_explain_failure(const struct run_setup *setup, const struct error *err);
