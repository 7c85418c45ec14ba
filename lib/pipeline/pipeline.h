/*
 * The pipeline prints the records of a live run and of decode. It takes batches of records, puts
 * them in time order, decodes and counts them, and gives them to a chain of stages
 * (lib/stream/stage.h). One thread at a time may use it.
 *
 * Add the sources to ->catalog, call pipeline_start(), then pipeline_add() and
 * pipeline_release() in turn. main() ends with pipeline_close().
 */
#pragma once

#include "lib/abi/arch.h"
#include "lib/output/sink.h"
#include "lib/pipeline/aux_bytes.h"
#include "lib/stream/batch.h"
#include "lib/stream/ledger.h"
#include "lib/symbols/symbolizer.h"
#include "options.h"

/* The contents of the START line, and the machine that the records come from. */
struct pipeline_start {
	const char *kernel, *hostname; /* null if unknown */
	const struct arch *arch;
	const struct header *recording; /* null in a live run */
	struct symbolizer_options symbols;
	int pid;	    /* of the command, or 0 */
	json_t *events;	    /* borrowed; an array of {"name", "attr", ...} */
	json_t *own_events; /* likewise, or null: the events that perf2json has added */

	/* One moment on the records' clock and on the wall clock; 0 if unknown. */
	u64 clock_time, wall_time;

	u64 origin; /* of --time relative; 0 takes the first timestamp */
};

/* The figures of the SUMMARY line. Those about loss are in the ledger. */
struct tally {
	u64 records, samples, late, throttled, undecodable;
	bool has_status;
	int status;
	int signal; /* the one that killed the command, or 0 */
};

struct pipeline {
	struct catalog catalog;
	struct warnings warnings; /* printed at the next pipeline_release() or pipeline_start() */
	struct symbolizer *symbolizer; /* made by pipeline_start(), if it is null then */
	struct tally tally;
	struct ledger ledger;
	struct aux_bytes aux;
	u64 newest;		 /* the latest timestamp added so far */
	u64 now;		 /* the present on the same clock, if the records are live */
	const char *loss_advice; /* appended to "lost N records" */

	struct pipeline_state *state; /* private */
};

struct pipeline *pipeline_new(const struct options *options, struct output *output);

/* Call if the options have changed since pipeline_new(), and before pipeline_check(). */
void pipeline_remake_stages(struct pipeline *pipeline);

/*
 * Refuses fields and pairs that the catalog's events cannot have. Only ->arch of @start need be set
 * for a live run. Otherwise pipeline_start() checks, and pipeline_close() returns the refusal.
 */
struct error *pipeline_check(struct pipeline *pipeline, const struct pipeline_start *start);

/* Prints START under --meta, then the warnings so far. */
void pipeline_start(struct pipeline *pipeline, const struct pipeline_start *start);

/* Prints a line of perf2json's own now, with or without --meta. */
void pipeline_note(struct pipeline *pipeline, const struct note *note);

/* Takes ownership of @batch. Its records wait for pipeline_release(). */
void pipeline_add(struct pipeline *pipeline, struct batch *batch);

/*
 * Adds a gap that no batch shows, such as the time until the events were all enabled. Add it before
 * releasing the records that follow its start.
 */
void pipeline_add_gap(struct pipeline *pipeline, struct gap gap);

/* Prints the records stamped up to @time, or all under --unordered, and flushes. */
void pipeline_release(struct pipeline *pipeline, u64 time);

#define PIPELINE_EVERYTHING (~0ULL)

/*
 * Once every record has been released and the ledger has its totals: adds a LOST record, stamped
 * @time, for whatever the kernel had no room left to report.
 */
void pipeline_add_unreported_loss(struct pipeline *pipeline, u64 time);

/* Whether to stop reading: --count is reached, the output has ended, or the run was refused. */
bool pipeline_is_done(const struct pipeline *pipeline);

/* Whether a second Ctrl-C has asked to count the waiting records as lost, and not print them. */
bool pipeline_is_hurried(const struct pipeline *pipeline);

/*
 * Prints ERROR for @err and SUMMARY under --meta, reports loss on stderr, and
 * frees the pipeline. Returns @err, or else the error that --strict calls for.
 */
struct error *pipeline_close(struct pipeline *pipeline, struct error *err);

/* In place of pipeline_close(), for a pipeline that was only checked. Prints nothing. */
void pipeline_free(struct pipeline *pipeline);
