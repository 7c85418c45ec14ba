/*
 * The loop of a capture's main thread. It sleeps until a ring is filling, a signal comes, or a time
 * that the user set is up. It never waits for stdout or stderr.
 */
#pragma once

#include "lib/capture/capture.h"
#include "lib/capture/pacer.h"

/* Adds the rings, and every other fd that can wake the loop, to the capture's epoll set. */
void loop_watch_fds(struct capture *capture);

/* Adds the rings alone. Call it again when one more has been mapped. */
void loop_watch_rings(struct capture *capture);

/* Drains the rings until something ends the run, then disables the events and drains once more. */
struct error *loop_run(struct capture *capture, struct pacer *pacer);
