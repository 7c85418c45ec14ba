/*
 * "common_pid == $PID" means every thread of that process, later ones too. The kernel's filter sees
 * only thread ids, so it cannot make that test. Instead, an event whose filter requires the test is
 * opened on the process, with inherit_thread, and then the test is true of every hit.
 */
#pragma once

#include "lib/request/builder.h"

/* Moves a CPU-wide @entry to $PID's process, if its events give the same hits there. */
struct error *pid_filter_choose_target(struct builder *b, struct entry *entry);

/* Adds inherit_thread to @event->added, if that keeps the event to the threads of $PID. */
void pid_filter_limit_to_threads(const struct builder *b, struct event *event);
