/*
 * stderr, which is for people. Each call is one write, so any thread may make
 * it, and control bytes in the text never reach the terminal raw.
 *
 * Ctrl-S stops a terminal. Errors, warnings and notes then wait for it, unless a
 * signal has asked perf2json to stop. Everything else is dropped.
 */
#pragma once

#include "lib/base/error.h"

/* An error or a warning, with its hint. */
void console_report(const struct error *err);

/* Reports and frees the warnings in turn. Unless it @may_wait, those that would wait are left. */
void console_report_all(struct warnings *warnings, bool may_wait);

/* One sentence after "perf2json: ". */
void console_note(const char *format, ...) PRINTF(1, 2);

/* The same for a sentence that is not worth waiting for. */
void console_aside(const char *format, ...) PRINTF(1, 2);

/* Whether a status line would be seen, and would not mix with the output on @output_fd. */
bool console_wants_status(int output_fd);

/* Draws the status line over the last one. Whatever is printed next replaces it. */
void console_status(const char *format, ...) PRINTF(1, 2);
void console_status_clear(void);

/* Whether to colour what goes to @fd: only on a terminal, and not under NO_COLOR. */
bool console_wants_colour(int fd);
