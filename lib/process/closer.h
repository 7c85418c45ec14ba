/*
 * The kernel takes some 50 ms to close the last event of each tracepoint. A process of its own can
 * do that after perf2json has exited, so that the user does not wait.
 */
#pragma once

#include "lib/base/number.h"

/*
 * Closes @fds here, and leaves their last close to a process that holds nothing else, not even the
 * terminal, and then exits. If that process cannot be started, the last close is made here.
 */
void closer_close(struct numbers *fds);
