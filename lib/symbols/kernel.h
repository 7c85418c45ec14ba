/*
 * Kernel addresses. Names come from the running kernel, even for a recording
 * made in an earlier boot: the recording says where the kernel and each module
 * were then, and addresses move by the difference.
 */
#pragma once

#include "lib/symbols/dso.h"
#include "lib/symbols/jit.h"
#include "lib/symbols/kernel_table.h"

struct kernel {
	const struct dsos *dsos; /* for the options, the warnings and the expected build ids */
	const char *procfs, *sysfs;

	u64 version; /* changes whenever a record alters the address space */

	bool loaded;
	struct kernel_table kallsyms;
	char *modules; /* as listed when kallsyms was read */
	u64 check_at;  /* when to see whether that list has changed */

	struct kernel_part **parts; /* what the recording describes */
	size_t part_count;
	struct kernel_part *core;
	struct ranges part_ranges; /* each owner is a part */

	struct jit_code generated;
};

void kernel_init(struct kernel *kernel, const struct dsos *dsos, const char *procfs,
		 const char *sysfs);
void kernel_free(struct kernel *kernel);

/* Applies the kernel's own MMAP and KSYMBOL records, and ignores all others. */
void kernel_observe(struct kernel *kernel, const struct record *rec);

void kernel_locate(struct kernel *kernel, u64 address, struct location *location);

/* The name of the symbol at @address, not demangled, or null. It is valid until the next lookup. */
const char *kernel_symbol(struct kernel *kernel, u64 address, u64 *offset);

/* The build id of the running kernel if @module is null, and otherwise of "[MODULE]". */
struct build_id kernel_build_id(const char *sysfs, const char *module);
