/*
 * The tasks of `fork` and `thread` steps. A task sleeps on a futex until the runner posts an order.
 * Unless the step is async, the runner then waits until the task is asleep again, so that none of
 * the task's system calls falls into a later step. Every wait also ends if the task dies.
 */
#pragma once

#include "lib/script/runner.h"

/* Gives @step to the task that its "in" names. */
void runner_hand_out(struct runner *r, const struct step *step, u64 round);

/* At the end of the script: waits for the async steps, and has each process drain its rings. */
void runner_finish_tasks(struct runner *r);

/*
 * A task's main loop: reports its current order as done, and takes more orders until ORDER_EXIT.
 * Call it without the lock.
 */
void runner_serve(struct runner *r);

/* Asks the kernel rather than ->state, and so needs no lock. */
bool runner_task_has_died(const struct runner *r, size_t task);

/* Whether @task is live. If not, sets ->result to FAILED_NO_TASK. */
bool runner_needs_task(struct runner *r, size_t task);

/* Notes that the threads of @process are gone, all but its first task. */
void runner_forget_threads(struct runner *r, size_t process);
