/*
 * The command of a run. It is forked first, before the run changes any limit
 * or priority, and then held until the events are open. It dies with perf2json.
 */
#pragma once

#include "lib/base/error.h"

struct command {
	int pid;    /* 0 if there is none */
	char *path; /* of its program */
	int channel, tether[2];
	int guardian; /* a pid, or 0 */
	bool started, ended;
	int status; /* once it has ended; 128 + n for signal n */
};

/* With @to_stderr, what it prints on stdout goes to stderr. */
struct error *command_fork(struct command *command, char **argv, bool to_stderr);

/* Starts a process that kills the command and its descendants, should perf2json be killed. */
void command_guard(struct command *command);

/* Lets it exec. With @hold, it then waits before its first instruction for command_resume(). */
struct error *command_exec(struct command *command, bool hold);
void command_resume(struct command *command);

/* Reaps it if it has ended, and says whether it has. */
bool command_poll(struct command *command);

/* Terminates it and its descendants if it is still running, and reaps it. False if it may not. */
bool command_stop(struct command *command);

void command_free(struct command *command);
