/*
 * Taking steps: in the task that each names, on each of its event's fds, and in each round of a
 * repeat. Call these functions with the lock held.
 */
#pragma once

#include "lib/script/runner.h"

/* Takes the steps from the index @first up to @end, until one ends the script. */
void runner_take_steps(struct runner *r, size_t first, size_t end, u64 round);

/* Takes @step in this task, whatever its "in" says. */
void runner_take_step(struct runner *r, const struct step *step, u64 round);

/* Starts ->result for a call of @step, on @fd unless that is null. */
void runner_begin_call(struct runner *r, const struct step *step, struct runner_fd *fd, u64 round);

/* Drains the rings, matches "until", and logs ->result. */
void runner_end_call(struct runner *r, const struct step *step);
