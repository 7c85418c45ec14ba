/*
 * A guest's files, as the cpio archive that its kernel unpacks. The archive is a file in memory, so
 * nothing is left behind however perf2json ends. In the guest every file is root's, and every user
 * can read it. A path that has an entry is not copied again.
 */
#pragma once

#include <jansson.h>
#include <sys/types.h>

#include "lib/base/error.h"

#define INITRAMFS_LIMIT_MB 1024

struct initramfs {
	int fd;
	u64 size;

	/* Private. */
	json_t *paths; /* its keys are the paths that have an entry */
	struct error *err;
};

/* If adding a file fails, no more are added, and initramfs_finish() returns the error. */
void initramfs_begin(struct initramfs *archive);
struct error *initramfs_finish(struct initramfs *archive);
void initramfs_free(struct initramfs *archive);

/*
 * Adds or replaces the entry at the absolute @path, with the directories that lead to it. @mode has
 * the type of file. @contents is a regular file's bytes or a link's target, and otherwise null.
 */
void initramfs_add(struct initramfs *archive, const char *path, mode_t mode, const void *contents,
		   size_t size);

/*
 * Gives the guest the file or empty directory @path of this machine, at the same path, with each
 * symbolic link on the way. Returns its real path, which the caller frees. Returns null if the
 * guest cannot have it: it is missing or special, or under /dev, /proc or /sys.
 */
char *initramfs_mirror(struct initramfs *archive, const char *path);

/* Adds the contents of @directory, as the guest's root directory. */
void initramfs_add_root(struct initramfs *archive, const char *directory);
