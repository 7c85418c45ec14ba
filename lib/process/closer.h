/*
 * The kernel takes some 50 ms to close the last event of each tracepoint. A separate process can do
 * that after perf2json has exited, so that the user does not wait.
 */
#pragma once

#include "lib/base/number.h"

/*
 * Forks a child that also holds @fds, and then closes them in this process. The child holds nothing
 * else, not even the terminal, and makes the slow last close. If the fork fails, this process makes
 * the last close.
 */
void closer_close(struct numbers *fds);
