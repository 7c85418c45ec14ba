/*
 * The runner's memory. The first touch of a page between two steps would be a page fault in the
 * script's own counts, so every page is made present beforehand. The runner writes to shared memory
 * where possible, since a fork in the workload makes private memory copy-on-write.
 */
#pragma once

#include "lib/script/runner.h"

/* Returns null, with errno set, if memory is short. */
struct runner *runner_new(const struct runner_setup *setup);

/* Makes the code, the data, the channel and the stack below @stack_top present. */
void runner_fault_in(struct runner *r, const u8 *stack_top);

/* After a fork: makes the private memory writable again without a counted fault. */
void runner_fault_in_again(const struct runner *r);

/* Makes the data_tail of a new mapping writable without a counted fault. */
void runner_fault_in_tail(struct mmap_page *page);
