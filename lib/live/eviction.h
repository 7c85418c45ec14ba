/*
 * The figures of a pinned event that could not stay on the PMU. The kernel stops both of its
 * times, and its read() gives nothing. Once its task has exited read() works again, and the
 * figures then look like those of an event that ran throughout.
 *
 * So a pinned event has a stopwatch: a dummy event on the same target, which starts just after it
 * and stops just before it. Whatever more time the stopwatch shows, the event has missed.
 */
#pragma once

#include "lib/live/fds.h"

/* Once the fd of @slot is open. Returns the stopwatch's fd, or -1 if the slot has none. */
int eviction_open_stopwatch(const struct planned *p, const struct slot *slot);

/* The time on the stopwatch of @fd, or 0. */
u64 eviction_read_stopwatch(const struct event_fd *fd);

/*
 * Adds a member to the group of @p, whose own @fd gives nothing, since a member can still read
 * the whole group. It has the read_format of @p with PERF_FORMAT_GROUP. Returns its fd, or -1.
 */
int eviction_open_reader(const struct planned *p, const struct slot *slot, int fd);
