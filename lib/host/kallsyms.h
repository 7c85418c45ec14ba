/*
 * What the running kernel tells about its own code: its symbols, its modules and its ELF notes.
 * @procfs and @sysfs are mount points, so that a test can supply files of its own.
 */
#pragma once

#include "lib/base/error.h"

#define SYSFS "/sys"

/* One line of /proc/kallsyms. The texts last only until the visitor returns. */
struct kallsyms_entry {
	u64 address; /* 0 if kptr_restrict hides it */
	char type;   /* the letter that nm uses, such as 'T' */
	struct bytes name;
	struct bytes module; /* "[MODULE]"; empty for the kernel itself */
};

/* Calls @visit for each line of kallsyms, until @visit returns false. */
struct error *kallsyms_visit(const char *procfs,
			     bool (*visit)(const struct kallsyms_entry *entry, void *context),
			     void *context);

/* The address of the first @name outside the modules, or 0 if it is missing or hidden. */
u64 kallsyms_address(const char *procfs, const char *name);

/* Calls @visit for each loaded module. @name is "[MODULE]", and @start is 0 if it is hidden. */
void kallsyms_visit_modules(const char *procfs,
			    void (*visit)(const char *name, u64 start, u64 size, void *context),
			    void *context);

/*
 * The ELF notes that hold the build id of @module, which is "[MODULE]", or null for the kernel
 * itself. Returns null if they cannot be read. The caller frees them.
 */
char *kallsyms_read_notes(const char *sysfs, const char *module, size_t *size);
