/* Control groups, as perf_event_open() takes them: by an open directory. */
#pragma once

#include "lib/base/error.h"

/* @name is a directory, or a path below the hierarchy that has the perf_event controller. */
struct error *cgroup_open(const char *name, int *fd);
