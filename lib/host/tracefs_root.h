/*
 * Finding tracefs. A mounted one is used, else the one in debugfs, else a detached mount that
 * leaves the mount table alone.
 */
#pragma once

#include "lib/base/error.h"

struct tracefs_root {
	char *where; /* in words for a message; set once the events are found */
	int events;  /* the events directory, or -1 */
	int mount;   /* a detached mount's root, kept open so that "events/.." works; or -1 */
};

/* Opens the events of the saved copy @copy, or of the running kernel if @copy is null. */
struct error *tracefs_root_open(struct tracefs_root *root, const char *copy);
void tracefs_root_close(struct tracefs_root *root);

/*
 * Opens the root of the running kernel's tracefs, in a mount where @file can be written. The
 * error's code is ENOENT if this kernel has no such file.
 */
struct error *tracefs_open_writable(const char *file, int *root);
