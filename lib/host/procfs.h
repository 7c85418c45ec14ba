/* What procfs, mounted at @root, says about tasks. A task that has gone is ENOENT or ESRCH. */
#pragma once

#include "lib/base/number.h"
#include "lib/record/record.h"

#define PROCFS "/proc"
#define PROCFS_SELF 0 /* in place of a tid */

/*
 * Whether the procfs belongs to another pid namespace, as after "unshare -p" without a new mount.
 * Its pids then stand for other tasks, so the functions below that take a pid or tid find only
 * PROCFS_SELF.
 */
bool procfs_is_foreign(const char *root);

/* The error for a task that cannot be looked up because procfs_is_foreign(). */
struct error *procfs_foreign_error(void);

/* Adds the threads of @pid, in one scan. */
struct error *procfs_threads(const char *root, int pid, struct numbers *tids);

/* Adds every process. */
void procfs_processes(const char *root, struct numbers *pids);

/* Adds every thread of every process. */
void procfs_all_threads(const char *root, struct numbers *tids);

/* Adds the processes whose parent is @pid. */
void procfs_children(const char *root, int pid, struct numbers *pids);

/* The value of a line of a task's status, such as "Tgid", or null. The caller frees it. */
char *procfs_status(const char *root, int tid, const char *key);

/* The process that @tid belongs to, or -1. */
int procfs_process(const char *root, int tid);

/* Whether @tid exists and is not a zombie. */
bool procfs_alive(const char *root, int tid);

/* The name of a thread, or null. The caller frees it. */
char *procfs_comm(const char *root, int tid);

/* Calls @visit for each mapping of @pid, in the form that an MMAP2 record would have. */
struct error *procfs_mappings(const char *root, int pid,
			      void (*visit)(const struct mapping *mapping, void *context),
			      void *context);

/* Whether the pids that this process sees differ from those in payloads and filters. */
bool procfs_in_pid_namespace(const char *root);

/* The nanoseconds that this process's time namespace adds to @clock, but not to records' times. */
s64 procfs_time_offset(const char *root, int clock);
