/*
 * Guests are other kernels, booted side by side under QEMU to run one errand (errand.h). To run a
 * command line on some kernels and take what it prints:
 *
 *	errand_begin(&errand, &options->guest);
 *	errand_finish(&errand, &words);
 *	guests_open(&guests, &paths);
 *	guests_run(&guests, &errand, NULL, NULL);
 *
 * Each guest then has either a ->failure, or a ->status and its ->streams.
 */
#pragma once

#include "lib/guest/channel.h"
#include "lib/guest/kernel_log.h"
#include "lib/guest/qemu.h"

#define GUESTS_MAX 64

enum guest_end {
	GUEST_RUNS,
	GUEST_EXITED,	   /* the command has ended, and the kernel has made no report */
	GUEST_INTERRUPTED, /* by a signal to perf2json */
	GUEST_NOT_STARTED, /* QEMU refused its arguments */
	GUEST_UNTESTED,	   /* the kernel does not boot, or does not take a module */
	GUEST_BROKEN,	   /* the kernel warned, crashed or hung after it had booted */
};

struct guest {
	const char *path; /* as the user named the kernel */
	char *release;	  /* null until it has booted */
	struct buffer streams[GUEST_STREAMS];
	enum guest_end end;
	int status;	       /* the command's, once it has ended */
	struct error *failure; /* set if ->end is above GUEST_INTERRUPTED; quotes the console */

	/* Private. */
	struct image image;
	struct qemu qemu;
	struct channel channel;
	struct kernel_log log;
	bool has_status, wants_input;
	u64 silence, since_ping;
	u64 stall; /* how long the command has printed nothing, since the kernel warned */
};

struct guests {
	struct guest *items;
	size_t count;
};

/* Opens each kernel of @paths, which @guests borrows, and boots none yet. */
struct error *guests_open(struct guests *guests, const struct strings *paths);

/*
 * Boots every guest, and returns when all have ended. An error means that none could be booted.
 * @progress, unless null, is called whenever streams may have grown, and may empty them.
 *
 * If the caller has called signals_take(), the first request to stop is passed to the commands as
 * SIGINT, and the second ends the guests.
 */
struct error *guests_run(struct guests *guests, const struct errand *errand,
			 void (*progress)(void *context), void *context);

/* Closes the reading end of @stream in the guest, as a reader that leaves a pipe does. */
void guest_close_stream(struct guest *guest, enum guest_stream stream);

void guests_free(struct guests *guests);
