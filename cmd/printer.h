/*
 * The printer is the second half of a live run and of decode. It takes batches
 * of records, puts them in time order, and prints and counts them as the
 * options say. One thread at a time may use it.
 *
 * Add the sources to ->catalog, call printer_start(), then printer_add() and
 * printer_release() in turn. main() ends with printer_close().
 */
#pragma once

#include "lib/abi/arch.h"
#include "lib/stream/batch.h"
#include "lib/stream/output.h"
#include "lib/symbols/symbolizer.h"
#include "options.h"

/* What START says, and what the records' machine was like. */
struct printer_start {
	const char *kernel, *hostname; /* null if unknown */
	const struct arch *arch;
	struct symbolizer_options symbols;
	int pid;	    /* of the command, or 0 */
	json_t *events;	    /* borrowed; an array of {"name", "attr", ...} */
	json_t *own_events; /* likewise, or null: the events that perf2json has added */

	/* One moment on the records' clock and on the wall clock; 0 if unknown. */
	u64 clock_time, wall_time;

	u64 origin; /* of --time relative; 0 takes the first timestamp */
};

/* The figures of SUMMARY. */
struct tally {
	u64 records, samples, lost, late, throttled, undecodable;
	bool lost_is_lower_bound;
	bool lost_uncounted; /* a ring ended full, and nothing tells how much it dropped */
	bool has_status;
	int status;
};

struct printer {
	struct catalog catalog;
	struct warnings warnings; /* printed at the next printer_release() or printer_start() */
	struct symbolizer *symbolizer; /* made by printer_start(), if it is null then */
	struct tally tally;
	u64 newest;		 /* the latest timestamp added so far */
	u64 now;		 /* the present on the same clock, if the records are live */
	const char *loss_advice; /* how "lost N records" goes on */

	struct printer_state *state; /* private */
};

struct printer *printer_new(const struct options *options, struct output *output);

/* Prints START under --meta, then the warnings so far. */
void printer_start(struct printer *printer, const struct printer_start *start);

/* Takes ownership of @batch, and holds its records back. */
void printer_add(struct printer *printer, struct batch *batch);

/* Prints the records stamped up to @time, or all under --unordered, and flushes. */
void printer_release(struct printer *printer, u64 time);

#define PRINTER_EVERYTHING (~0ULL)

/* The sum of the LOST records that the kernel has written to @ring, printed or not. */
u64 printer_lost_in(const struct printer *printer, size_t ring);

/* Whether more records would be in vain: --count is reached, or the output has ended. */
bool printer_is_done(const struct printer *printer);

/* Whether the backlog is being abandoned. */
bool printer_is_hurried(const struct printer *printer);

/*
 * Prints ERROR for @err and SUMMARY under --meta, reports loss on stderr, and
 * frees the printer. Returns @err, or else the error that --strict calls for.
 */
struct error *printer_close(struct printer *printer, struct error *err);
