/*
 * The files whose code a running process has mapped. A name in its maps may mean another file
 * here, or none: the process may be in a container, or the file may have been replaced.
 */
#pragma once

#include <sys/stat.h>

#include "lib/elf/binary.h"

struct mapped_file {
	char *name;		 /* as the process knows it, without " (deleted)" */
	char *path;		 /* by which perf2json can open that file */
	struct stat status;	 /* of that file */
	u64 start, size, offset; /* of its first executable mapping */
};

struct mapped_files {
	int tid;		   /* a thread that is alive; the first may have exited */
	struct mapped_file *items; /* the program first; without unreachable files */
	size_t count;
};

struct error *mapped_files_read(int pid, struct mapped_files *files);
void mapped_files_free(struct mapped_files *files);

#define AUTO_MAPPED_FILES AUTO(mapped_files_free)

/* The item that is the same file as @path, or null. */
const struct mapped_file *mapped_files_find(const struct mapped_files *files, const char *path);

/* Sets @bias to the load address minus the link-time address. @binary is @file, opened. */
bool mapped_file_bias(const struct mapped_file *file, const struct binary *binary, u64 *bias);
