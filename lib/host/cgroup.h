/* Control groups, as perf_event_open() takes them: by an open directory. */
#pragma once

#include "lib/base/number.h"

/*
 * @name is a directory, a path below the hierarchy that has the perf_event controller, or the
 * name of a systemd unit. Sets *@path to its real path, ending in a slash; the caller frees it.
 */
struct error *cgroup_find(const char *name, char **path);

/* Where the hierarchy with the perf_event controller is mounted, or null. The caller frees it. */
char *cgroup_root(void);

/* Adds the threads of the cgroup that is open as @directory, and of the cgroups below it. */
void cgroup_threads(int directory, struct numbers *tids);
