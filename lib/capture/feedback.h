/*
 * A CPU-wide trace of system calls can feed on its own reader: each line makes the reader call
 * read() and write(), and each of those calls makes a line. So the event filters leave the reader
 * out, as they leave perf2json out.
 */
#pragma once

#include "lib/live/session.h"

/* Before session_open(): hides the threads that read @output_fd, if an event would feed on them. */
void feedback_hide_readers(struct session *s, int output_fd);
