/*
 * Which samples come from a 32-bit task on a 64-bit kernel. Such a task numbers its system calls
 * in its own way, and the payload of raw_syscalls does not say which numbering it has.
 *
 * The sample's user registers say so, and a live run adds them. A recording seldom has them, but
 * it has the mappings, and only a 32-bit process gets its vdso in the lowest 4 GiB.
 */
#pragma once

#include "lib/base/idmap.h"
#include "lib/record/record.h"

/* Start with a zeroed one. */
struct compat_tasks {
	struct idmap pids;
};

/* Takes every record that is not a sample, in time order. */
void compat_observe(struct compat_tasks *tasks, const struct record *rec);

bool compat_has(const struct compat_tasks *tasks, const struct sample *sample);

void compat_free(struct compat_tasks *tasks);
