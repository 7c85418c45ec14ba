/*
 * The runner's memory. The first touch of a page between two steps would be a page fault in the
 * script's own counts, so every page is made present beforehand. The runner writes to shared memory
 * where possible, since a fork in the workload makes private memory copy-on-write.
 */
#pragma once

#include "lib/script/runner.h"

/* The bytes that the channel needs after its log, for the tables that all tasks share. */
size_t runner_tables_size(const struct runner_setup *setup);

/* Returns null, with errno set, if memory is short. */
struct runner *runner_new(const struct runner_setup *setup);

/* The struct runner of @task, made ready for a new task of @process. */
struct runner *runner_for_task(struct runner *r, size_t task, size_t process);

/* Makes the code, the data, the channel and the stack below @stack_top present. */
void runner_fault_in(struct runner *r, const u8 *stack_top);

/* After a fork: makes the private memory writable again without a counted fault. */
void runner_fault_in_again(const struct runner *r);

/* Makes the data_tail of a new mapping writable without a counted fault. */
void runner_fault_in_tail(struct mmap_page *page);
