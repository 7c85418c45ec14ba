/*
 * Counts and times of a pinned event that could not stay on the PMU. The kernel stops both
 * time_enabled and time_running, and read() returns 0 bytes. Once the task has exited read() works
 * again, and the event then seems to have run throughout.
 *
 * So a pinned event has a stopwatch: a dummy event on the same target, enabled just after the
 * pinned event and disabled just before it. If the stopwatch shows more time, the event has missed
 * the difference.
 */
#pragma once

#include "lib/live/fds.h"

/* Call once @slot is open. Returns the stopwatch's fd, or -1 if the slot needs none. */
int eviction_open_stopwatch(const struct planned *p, const struct slot *slot);

/* The time on the stopwatch of @fd, or 0. */
u64 eviction_read_stopwatch(const struct event_fd *fd);

/*
 * An evicted leader's @fd cannot be read, but a member of its group can still read the whole group.
 * Opens such a member, with the read_format of @p plus PERF_FORMAT_GROUP. Returns its fd, or -1.
 */
int eviction_open_reader(const struct planned *p, const struct slot *slot, int fd);
