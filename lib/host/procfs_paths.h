/*
 * Paths that reach a process's files through the links in /proc, even if the process is in another
 * mount namespace or the file has been deleted. The caller frees each path.
 */
#pragma once

#include "lib/host/procfs.h"

/* What the absolute @path means to process @pid. An empty @path gives the process's root. */
char *procfs_root_path(int pid, const char *path);

/* The program that process @pid runs. */
char *procfs_program_path(int pid);

/* The file that process @pid has mapped from @start to @end. Only root may open the path. */
char *procfs_mapping_path(int pid, u64 start, u64 end);

/* The file that this process has open as @fd. */
char *procfs_fd_path(int fd);

/*
 * An absolute path to the file @given, without symbolic links where possible. realpath() alone
 * reads /proc/PID/root as the text "/", and so finds our own file of the same name.
 */
char *procfs_real_path(const char *given);
