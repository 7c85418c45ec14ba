/*
 * Messages for people, on stderr. Each call is one write(), so any thread may call, and control
 * bytes in the text are escaped.
 *
 * While Ctrl-S has stopped the terminal, errors, warnings and console_note() wait, unless a signal
 * has asked perf2json to stop. Everything else is dropped.
 */
#pragma once

#include "lib/base/error.h"

/* An error or a warning, with its hint. */
void console_report(const struct error *err);

/* Reports and frees each warning. Unless @may_wait, stops as soon as stderr would block. */
void console_report_all(struct warnings *warnings, bool may_wait);

/* One sentence after "perf2json: ". */
void console_note(const char *format, ...) PRINTF(1, 2);

/* Like console_note(), but dropped if the terminal is stopped. */
void console_aside(const char *format, ...) PRINTF(1, 2);

/* Whether a status line would be seen, and would not mix with the output on @output_fd. */
bool console_wants_status(int output_fd);

/* Draws the status line over the last one. Whatever is printed next replaces it. */
void console_status(const char *format, ...) PRINTF(1, 2);
void console_status_clear(void);

/* Whether to colour what goes to @fd: only on a terminal, and not under NO_COLOR. */
bool console_wants_colour(int fd);
