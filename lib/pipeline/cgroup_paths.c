#include "lib/pipeline/cgroup_paths.h"

#include <fts.h>
#include <sys/stat.h>

#include "lib/base/clock.h"
#include "lib/host/cgroup.h"

/* Spend at most 1/SCAN_SHARE of the run's time rescanning the cgroup tree. */
#define SCAN_SHARE 20

void cgroup_paths_observe(struct cgroup_paths *paths, const struct record *rec)
{
	const struct value *path =
		rec->type == PERF_RECORD_CGROUP ? value_member(rec->members, "path") : NULL;

	if (path)
		free(idmap_put(&paths->by_id, value_member(rec->members, "id")->number,
			       mem_strndup((const char *)path->bytes.data, path->bytes.size)));
}

/* A cgroup's id is the inode number of its directory. */
static void scan(struct cgroup_paths *paths)
{
	AUTO_FREE char *root = cgroup_root();
	FTS *walk = root ? fts_open((char *[]){ root, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV,
				    NULL)
			 : NULL;

	if (!walk)
		return;
	for (const FTSENT *entry; (entry = fts_read(walk));)
		if (entry->fts_info == FTS_D && !idmap_get(&paths->by_id, entry->fts_statp->st_ino))
			idmap_put(&paths->by_id, entry->fts_statp->st_ino,
				  mem_strdup(entry->fts_level ? entry->fts_path + strlen(root)
							      : "/"));
	fts_close(walk);
}

const char *cgroup_paths_find(struct cgroup_paths *paths, u64 id, bool live)
{
	if (live && !idmap_get(&paths->by_id, id) && clock_now() >= paths->scan_at) {
		u64 began = clock_now();

		scan(paths);
		paths->scan_at = began + SCAN_SHARE * (clock_now() - began);
	}
	return idmap_get(&paths->by_id, id);
}

void cgroup_paths_free(struct cgroup_paths *paths)
{
	idmap_clear(&paths->by_id, free);
}
