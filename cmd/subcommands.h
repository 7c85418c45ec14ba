/*
 * The subcommands. Each checks its operands, opens the output and calls the library. A failure is
 * returned to main(), which prints it and picks the exit status.
 */
#pragma once

#include "cmd/invocation.h"

/* Runs the request and prints its records; also `record` and `stat`. */
struct error *cmd_run(struct invocation *call);

/* Does everything that a run does, short of starting, and prints the plan. */
struct error *cmd_explain(struct invocation *call);

/* Prints the records of a perf.data recording, through the same pipeline as a live run. */
struct error *cmd_decode(struct invocation *call);
struct error *cmd_trace_recording(struct invocation *call);

/* Runs check files, and prints TAP. */
struct error *cmd_check(struct invocation *call);

/* Compares two kernels. As with diff(1), the status 1 means only that they differ. */
struct error *cmd_diff(struct invocation *call);

struct error *cmd_list(struct invocation *call);
struct error *cmd_describe(struct invocation *call);
struct error *cmd_doctor(struct invocation *call);
struct error *cmd_schema(struct invocation *call);
