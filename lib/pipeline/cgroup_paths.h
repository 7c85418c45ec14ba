/* The paths of cgroups by their ids, for the field cgroup_path. */
#pragma once

#include "lib/base/idmap.h"
#include "lib/record/record.h"

/* Start with a zeroed structure. */
struct cgroup_paths {
	struct idmap by_id;
	u64 scan_at; /* the earliest time for the next scan of the cgroup tree */
};

/* Learns from a CGROUP record, and ignores all others. */
void cgroup_paths_observe(struct cgroup_paths *paths, const struct record *rec);

/*
 * Null if it is unknown. In a @live run, the hierarchy is searched for an id that no record
 * gave.
 */
const char *cgroup_paths_find(struct cgroup_paths *paths, u64 id, bool live);

void cgroup_paths_free(struct cgroup_paths *paths);
