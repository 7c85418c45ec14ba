/* perf2json's side of a script's runner: starting the process, reading its log, and ending it. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/process/child.h"
#include "lib/script/setup.h"

struct supervisor {
	struct runner_setup setup;
	struct child child;
	int socket; /* a byte on it wakes the other side */

	struct buffer unread;  /* taken from the log, but not yet a whole entry */
	struct buffer entries; /* whole entries for transcript_print(); the caller empties it */

	/* Set by the log entries read so far. */
	bool is_ready, wants_start, is_over, has_failed, is_stopped;
	struct log_entry first_failure; /* a failure before step 0; its ->code is 0 if none */
	struct evidence first_evidence;
};

/* Forks the runner, once ->setup is filled in. No other thread may be running. */
struct error *supervisor_start(struct supervisor *runner, struct session *s);

/* Moves new log entries and caught signals into ->entries. Returns whether any came. */
bool supervisor_read(struct supervisor *runner);

/* Tells the runner that the command is running, or has ended with @status. */
void supervisor_tell(struct supervisor *runner, enum command_state state, int status);

/* Asks the runner to drain its rings one last time and end, whichever step it is in. */
void supervisor_interrupt(struct supervisor *runner);

/* Whether the runner has ended. If so, *@end says how. */
bool supervisor_has_ended(const struct supervisor *runner, siginfo_t *end);

/* Kills the runner and its children. */
void supervisor_kill(const struct supervisor *runner);

/* Kills and reaps the runner, which takes until its events have closed, and frees ->setup. */
void supervisor_free(struct supervisor *runner);
