/*
 * The signals of a run, as reads from a descriptor. They stay blocked to the
 * end, so that a late one cannot change the exit status. SIGCHLD only wakes.
 */
#pragma once

#include "lib/base/error.h"

/* Each request to stop, by SIGINT, SIGTERM or SIGHUP, goes one step further. */
enum urgency {
	URGENCY_NONE,
	URGENCY_STOP,	 /* end the capture, and print what is buffered */
	URGENCY_ABANDON, /* drop that too */
	URGENCY_QUIT,	 /* stdout must be a terminal or a device that is stuck */
};

struct signals {
	int fd;
	enum urgency urgency;
	u64 raised_at;
};

/* Call before any thread is made. */
struct error *signals_take(struct signals *signals);

/* Reads those that have come. Returns whether SIGUSR2 is among them. */
bool signals_read(struct signals *signals);
