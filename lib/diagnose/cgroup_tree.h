/*
 * In cgroup2, the perf_event controller is meant to be on in every cgroup. But the kernel turns it
 * on below the root only when the tree's set of controllers first changes. Until then,
 * perf_event_open() refuses every cgroup but the root.
 */
#pragma once

#include "lib/base/types.h"

/*
 * If the tree that holds the cgroup at @path has no controller enabled at its
 * root, the shell command that enables one; else null. The caller frees it.
 */
char *cgroup_tree_fix(const char *path);
