/* Opening and closing events, before the first step and as steps. */
#pragma once

#include "lib/script/runner.h"

/* The arguments of perf_event_open() other than group_fd, with attr.size in place of the attr. */
struct open_args {
	int pid, cpu;
	unsigned long flags;
	u32 size;
};

struct open_args runner_open_args(const struct runner_setup *setup, const struct step *step,
				  size_t fd);

/*
 * The fd of the event @other that goes with @fd: the one in the same position if both events have
 * equally many fds, or else the one on the same CPU. If @other has several copies, it is from the
 * copy with the same number as that of @fd if that is open, or else from the first copy.
 */
size_t runner_partner(const struct runner *r, size_t fd, size_t other);

/* Opens the events that no step opens. On failure, ->result says why. */
bool runner_open_first(struct runner *r);

/* The open fd whose descriptor is @number, or null. */
struct runner_fd *runner_fd_numbered(struct runner *r, int number);

/* Logs the id of @fd, once. Records in a shared ring are told apart by their ids. */
void runner_ask_id(struct runner *r, struct runner_fd *fd);

/* If @fd is no longer open or mapped in any process, logs that its event is gone. */
void runner_release(struct runner *r, struct runner_fd *fd);

/*
 * Notes that @process has ended and its fds are closed. With @only_cloexec, notes instead that its
 * exec has closed the fds that have FD_CLOEXEC.
 */
void runner_forget_fds(struct runner *r, size_t process, bool only_cloexec);
