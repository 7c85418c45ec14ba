/*
 * An engine opens the events of a session and gets their records out of the kernel. lib/script is
 * the engine for a request with steps, and lib/capture for any other. lib/run drives both.
 *
 * An engine works on two threads. The main thread pushes passes into ->queue, and never waits for
 * stdout. The print thread pops the passes, and owns ->pipeline from the first pass on.
 */
#pragma once

#include <stdatomic.h>

#include "lib/live/session.h"
#include "lib/pipeline/pipeline.h"
#include "lib/stream/queue.h"

/*
 * A record becomes visible in its ring a little after it is stamped: some microseconds, unless its
 * virtual CPU is paused. Newer records wait this long for it.
 */
#define ORDER_HOLD (20 * NS_PER_MS)

/* The first member of each engine's own structure. */
struct engine {
	const struct engine_ops *ops;
	struct session *session;

	/* lib/run sets these three before open(). They stay unset for try_open(). */
	struct pipeline *pipeline;
	int output_fd;
	u64 opened_at; /* on CLOCK_MONOTONIC */

	/* lib/run fills this in between open() and run(), which may amend it until its first pass.
	 */
	struct pipeline_start start;

	/* These exist while the print thread does. */
	struct queue queue;
	int wake_fd; /* an eventfd, written when the queue has room again, and with ->wants_end */
	int print_tid;
	atomic_bool wants_end; /* no more records would be printed, or none can come */
	struct error *err; /* what ended the run; the main thread sets it before queue_close() */
};

struct engine_ops {
	/*
	 * An open() that forks must come before the print thread starts. Any other comes after, so
	 * that the event filters can leave the print thread out.
	 */
	bool open_forks;

	/* Opens the events, and adds their sources to the pipeline's catalog. */
	struct error *(*open)(struct engine *engine);

	/* For "perf2json explain", in place of open(): opens the events, and runs nothing. */
	struct error *(*try_open)(struct engine *engine);

	/* Queues passes until the run ends. If it fails before its first pass, there is no START.
	 */
	struct error *(*run)(struct engine *engine);

	/*
	 * On the print thread: prints and frees @pass. Returns a time on CLOCK_MONOTONIC; if no
	 * pass has come by then, print() is called with null.
	 */
	u64 (*print)(struct engine *engine, struct pass *pass);

	/* On the print thread, after the last pass: settles the figures of SUMMARY. May set ->err.
	 */
	void (*print_end)(struct engine *engine);

	/* The exit status of a run that had no error. */
	int (*status)(const struct engine *engine);

	void (*free)(struct engine *engine);
};

/* Adds a source to the pipeline's catalog for each event of the plan, in the plan's order. */
void engine_add_sources(struct engine *engine);

/* Moves the session's warnings to the pipeline, which prints them. */
void engine_forward_warnings(struct engine *engine);

struct symbolizer_options engine_symbol_options(const struct engine *engine);

/* On the print thread: asks the main thread to end the run. */
void engine_request_end(struct engine *engine);

/* On the print thread: warns of CPUs that have gone or come. See monitor_check_cpus(). */
void engine_check_cpus(struct engine *engine, bool is_last);

/* On the print thread: gives SUMMARY the command's exit status, if the command ran and ended. */
void engine_tally_command(struct engine *engine);
