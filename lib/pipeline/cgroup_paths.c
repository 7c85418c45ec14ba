#include "lib/pipeline/cgroup_paths.h"

#include <sys/stat.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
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

/* Adds the cgroup @path and those below it. A cgroup's id is the inode number of its directory. */
static void add_tree(struct cgroup_paths *paths, const char *root, dev_t device, const char *path)
{
	AUTO_FREE char *directory = mem_printf("%s%s", root, path);
	AUTO_STRINGS struct strings names = { 0 };
	struct stat status;

	if (lstat(directory, &status) || !S_ISDIR(status.st_mode) || status.st_dev != device)
		return;
	if (!idmap_get(&paths->by_id, status.st_ino))
		idmap_put(&paths->by_id, status.st_ino, mem_strdup(*path ? path : "/"));
	error_free(file_list_all(directory, &names));
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *child = mem_printf("%s/%s", path, names.items[i]);

		add_tree(paths, root, device, child);
	}
}

static void scan(struct cgroup_paths *paths)
{
	AUTO_FREE char *root = cgroup_root();
	struct stat status;

	if (root && !stat(root, &status))
		add_tree(paths, root, status.st_dev, "");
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
