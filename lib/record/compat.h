/*
 * Which system calls on a 64-bit kernel are 32-bit calls: those of a 32-bit task, and those that a
 * 64-bit task makes by `int $0x80`. They have numbers of their own, and the payload of raw_syscalls
 * does not say which numbering it has.
 *
 * The sample's user registers say so, and a live run adds them. A recording seldom has them, but
 * it has the mappings, and only a 32-bit process gets its vdso in the lowest 4 GiB.
 */
#pragma once

#include "lib/abi/arch.h"
#include "lib/base/idmap.h"
#include "lib/record/record.h"

/* Start with a zeroed one. */
struct compat_tasks {
	struct idmap pids;
};

/* Takes every record that is not a sample, in time order. */
void compat_observe(struct compat_tasks *tasks, const struct record *rec);

/* The bits of sample_regs_user that compat_has() reads. */
u64 compat_registers(const struct arch *arch);

bool compat_has(const struct compat_tasks *tasks, const struct record *rec);

void compat_free(struct compat_tasks *tasks);
