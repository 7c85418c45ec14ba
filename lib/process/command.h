/*
 * The command that a run traces. It is forked before the run changes any limit or priority, and
 * waits to exec until the events are open. The command and its descendants die with perf2json.
 */
#pragma once

#include "lib/base/error.h"
#include "lib/host/signals.h"
#include "lib/process/child.h"
#include "lib/process/family.h"

struct command {
	int pid;    /* 0 if the run has no command */
	char *path; /* of the command's program */
	bool started, ended;
	int status; /* once it has ended; 128 + n for signal n */

	bool is_ending;		    /* it has been asked to end, and may be cleaning up */
	struct family ending;	    /* the processes that got SIGTERM */
	enum stop_level kill_level; /* the stop level at which ->ending gets SIGKILL */
	struct child child, guardian;
	int socket; /* carries the order to exec, and the errno of an exec that fails */
};

/* With @to_stderr, the command's stdout is perf2json's stderr. */
struct error *command_fork(struct command *command, char **argv, bool to_stderr);

/* Starts the guardian: a process that kills the command's family if perf2json is killed. */
void command_guard(struct command *command);

/* Lets the command exec. With @hold, it stops at its first instruction until command_resume(). */
struct error *command_exec(struct command *command, bool hold);
void command_resume(struct command *command);

/* Returns whether the command has ended, and reaps it if so. */
bool command_poll(struct command *command);

/*
 * Asks a command that is still running to end, with its descendants, and waits for up to a second.
 * Returns false if perf2json has no permission to signal the command.
 */
bool command_stop(struct command *command);

/* The pid of a process that command_stop() has asked to end and that is still alive, or 0. */
int command_find_survivor(struct command *command);

/* Stops the command, and waits for every survivor. A further signal to perf2json kills them. */
void command_free(struct command *command);
