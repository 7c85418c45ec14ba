/*
 * A CPU-wide trace of system calls can feed on its own reader: each line makes the reader call
 * read() and write(), and each of those calls makes a line. So the event filters leave the reader
 * out, as they leave perf2json out.
 */
#pragma once

#include "lib/live/session.h"

/* A zeroed one has no readers. */
struct feedback {
	struct numbers readers; /* pids */
	struct numbers tasks;	/* the threads and children that the readers had at the start */
};

/* Before session_open(): hides the threads that read @output_fd, if an event would feed on them. */
void feedback_hide_readers(struct feedback *feedback, struct session *s, int output_fd);

/* Warns, once, if a reader has made a new task. A filter cannot be changed to hide that task. */
void feedback_check(struct feedback *feedback, struct warnings *warnings);

void feedback_free(struct feedback *feedback);
