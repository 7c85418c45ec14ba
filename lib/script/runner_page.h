/* The steps on an event's control page, struct perf_event_mmap_page. */
#pragma once

#include "lib/script/runner.h"

/*
 * The mapping through which this process can write the control page of @fd. If there is none,
 * returns null and sets ->result to a failure.
 */
struct runner_mapping *runner_writable_page(struct runner *r, const struct runner_fd *fd);
