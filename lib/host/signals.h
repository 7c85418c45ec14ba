/*
 * The signals that steer a run or a decode. A subcommand takes them once, and
 * they stay taken, so that a late one cannot change the exit status. The code
 * that does the work only asks what has come, from any thread.
 */
#pragma once

#include <pthread.h>

#include "lib/base/error.h"

/*
 * Each request to stop (SIGINT, SIGTERM, SIGHUP, SIGQUIT and the like) goes one step further.
 * One more after the last step ends the process at once, with status 130.
 */
enum stop_level {
	STOP_NONE,
	STOP_FLUSH,   /* take no more records, and print those that are buffered */
	STOP_ABANDON, /* drop those too */
};

struct signal_options {
	/* Take SIGINT and SIGTERM even if they came ignored, as in a shell's background job. */
	bool even_if_ignored;

	/* Called from the signal handler on reaching STOP_ABANDON. */
	void (*abandon)(void *context);
	void *context;
};

/* A later call changes only ->abandon and ->context. */
struct error *signals_take(const struct signal_options *options);

/* Gives the mask and the dispositions back as they came. A forked child calls this first. */
void signals_restore(void);

/* Blocks them for good, just before the process exits. */
void signals_finish(void);

enum stop_level signals_stop_level(void);

/* Whether SIGUSR2 has come since the last call. */
bool signals_dump_wanted(void);

/* A descriptor that is readable from any signal, SIGCHLD included, until signals_clear_fd(). */
int signals_fd(void);
void signals_clear_fd(void);

/* Starts a thread that no signal sent to the process will interrupt. */
struct error *signals_start_thread(pthread_t *thread, size_t stack_size, void *(*start)(void *),
				   void *context);

/* Has @call made, from the signal handler, when a last Ctrl-C is about to end the process. */
void signals_before_quitting(void (*call)(int status));
