/* Which file the FILE of "uprobe:FILE:..." means: for a running process, the file that it maps. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/number.h"

struct probe_files {
	struct probe_file {
		char *path;
		int pid; /* a thread that has the file mapped, or 0 */
		u64 device, inode;
	} * items;
	size_t count;
};

/*
 * Adds the file that @name means to each of the running @tasks, without repeats. With no @tasks,
 * a library is looked for where @program, which may be null, would load it from.
 */
struct error *probe_files_find(const char *name, const char *program, const struct numbers *tasks,
			       struct warnings *warnings, struct probe_files *files);
void probe_files_free(struct probe_files *files);
