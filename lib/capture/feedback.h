/*
 * A CPU-wide trace of system calls can feed on its own reader: each line makes
 * the reader call read() and write(), and each of those calls makes a line.
 */
#pragma once

#include "lib/plan/plan.h"

/* Warns, with the filter to add, if an event would see whoever reads @output_fd. */
void feedback_warn(const struct plan *plan, int output_fd, struct warnings *warnings);
