/*
 * The signals that stop a run or a decode, or ask it for a dump. A subcommand installs the handlers
 * once and never removes them, so that a late signal cannot change the exit status. The handlers
 * only record what has come, and any thread may ask.
 */
#pragma once

#include <pthread.h>

#include "lib/base/error.h"

/*
 * Each request to stop (SIGINT, SIGTERM, SIGHUP, SIGQUIT and the like) raises the level by one.
 * A request at STOP_ABANDON ends the process at once, with status 130.
 */
enum stop_level {
	STOP_NONE,
	STOP_FLUSH,   /* take no more records, and print those that are buffered */
	STOP_ABANDON, /* drop the buffered records too */
};

struct signal_options {
	/* Handle SIGINT and SIGTERM even if inherited as ignored, as in a shell's background job.
	 */
	bool even_if_ignored;

	/* Called from the signal handler on reaching STOP_ABANDON. */
	void (*abandon)(void *context);
	void *context;
};

/* Installs the handlers. A later call changes only ->abandon and ->context. */
struct error *signals_take(const struct signal_options *options);

/* Restores the inherited signal mask and dispositions. A forked child calls this first. */
void signals_restore(void);

/* Blocks the handled signals, just before the process exits. */
void signals_finish(void);

enum stop_level signals_stop_level(void);

/* Whether a SIGINT has come from the terminal, which sends it to the whole process group. */
bool signals_saw_ctrl_c(void);

/* Whether SIGUSR2 has come since the last call. */
bool signals_dump_wanted(void);

/* An fd that any handled signal, SIGCHLD included, makes readable until signals_clear_fd(). */
int signals_fd(void);
void signals_clear_fd(void);

/* Starts a thread that no signal sent to the process will interrupt. */
struct error *signals_start_thread(pthread_t *thread, size_t stack_size, void *(*start)(void *),
				   void *context);

/* The signal handler will call @call just before a third Ctrl-C ends the process. */
void signals_before_quitting(void (*call)(int status));
