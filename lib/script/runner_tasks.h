/*
 * The tasks of `fork` and `thread` steps. A task sleeps on a futex until the runner posts an order.
 * The runner goes on only once the task is asleep again, so that the task's own calls are all made.
 * Every wait also ends if the task dies.
 */
#pragma once

#include "lib/script/runner.h"

/* Gives @step to the task that its "in" names. */
void runner_hand_out(struct runner *r, const struct step *step, u64 round);

/* At the end of the script: waits for the async steps, and has each process drain its rings. */
void runner_finish_tasks(struct runner *r);

/* For a task without the lock: reports its present order as done, and takes orders until its exit.
 */
void runner_serve(struct runner *r);

/* Asks the kernel. Needs no lock. */
bool runner_task_has_died(const struct runner *r, size_t task);

/* Whether @task is live. If not, fails the call. */
bool runner_needs_task(struct runner *r, size_t task);

/* Notes that the threads of @process are gone, all but its first task. */
void runner_forget_threads(struct runner *r, size_t process);
