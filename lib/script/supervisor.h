/* The runner as perf2json sees it: a child process, and a log to read. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/script/setup.h"

struct supervisor {
	struct runner_setup setup;
	int pid; /* also that of its process group, which has its children; 0 before the fork */
	int socket, tether[2];
	size_t channel_size;

	struct buffer unread;  /* taken from the log, but not yet a whole entry */
	struct buffer entries; /* as transcript_print() takes them; for the caller to empty */

	/* What the entries so far have said. */
	bool is_ready, wants_start, is_over, has_failed, is_stopped;
	struct log_entry first_failure; /* before the first step; its ->code is 0 if none */
	struct evidence first_evidence;
};

/* Forks the runner, for a ->setup that has been made. Call this before any thread is made. */
struct error *supervisor_start(struct supervisor *runner, struct session *s);

/* Moves the runner's news into ->entries. Returns whether there was any. */
bool supervisor_read(struct supervisor *runner);

void supervisor_tell(struct supervisor *runner, enum command_state state, int status);

/* Asks the runner to drain its rings for the last time, wherever it is. */
void supervisor_interrupt(struct supervisor *runner);

/* Whether the runner has ended. If so, *@end says how. */
bool supervisor_has_ended(const struct supervisor *runner, siginfo_t *end);

/* Kills it and its children. */
void supervisor_kill(const struct supervisor *runner);

/* Also reaps it, which waits for its events to close, and frees the setup. */
void supervisor_free(struct supervisor *runner);
