/*
 * The stage of `perf2json trace` that makes the lines of delivered signals and of killed threads.
 * It passes the lines of calls on, and leaves out every other sample.
 *
 * The tracepoint signal_deliver reports most fatal signals as SIGKILL. The real signal is in the
 * wait status, which a kprobe on do_exit gives for every thread. Without kprobes, only the
 * command's wait status is known.
 */
#pragma once

#include "lib/stream/stage.h"

/*
 * Before the stage's release() is called, the caller sets *@command_signal to the signal that
 * killed the command, or to 0.
 */
struct stage *signals_stage_new(struct stage *next, const int *command_signal);
