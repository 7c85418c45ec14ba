/*
 * The processes downstream of an output: whoever reads its pipe or socket or shows its terminal,
 * and in turn whoever reads what those processes write. They are found through /proc/PID/fd.
 */
#pragma once

#include "lib/base/number.h"

/*
 * Adds the processes downstream of this process's @fd to the empty @pids, and sorts them. A shell
 * may not have started the rest of its pipeline yet, so this waits for up to a quarter of a second.
 */
void readers_find(int fd, struct numbers *pids);
