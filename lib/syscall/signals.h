/*
 * The stage of `perf2json trace` that makes the lines of delivered signals and of killed threads.
 * It passes the lines of calls on, and leaves out every other sample.
 *
 * signal_deliver names most fatal signals SIGKILL. The real signal is in the wait status, which the
 * kprobe on do_exit gives for every thread. Without kprobes, only the command's is known.
 */
#pragma once

#include "lib/stream/stage.h"

/* By the stage's release, *@command_signal is the signal that killed the command, or else 0. */
struct stage *signals_stage_new(struct stage *next, const int *command_signal);
