#include "lib/host/cgroup.h"

#include <errno.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>

#define CGROUP1_MAGIC 0x27e0eb
#define CGROUP2_MAGIC 0x63677270

/* The controller is in version 2 unless a version 1 hierarchy has claimed it. */
char *cgroup_root(void)
{
	FILE *table = setmntent("/proc/self/mounts", "re");
	char *root = NULL;

	if (!table)
		return NULL;
	for (struct mntent *entry; (entry = getmntent(table));) {
		bool claims = !strcmp(entry->mnt_type, "cgroup") && hasmntopt(entry, "perf_event");

		if (claims || (!root && !strcmp(entry->mnt_type, "cgroup2"))) {
			free(root);
			root = mem_strdup(entry->mnt_dir);
		}
	}
	endmntent(table);
	return root;
}

static bool is_cgroup(const char *candidate, char **path)
{
	AUTO_FREE char *real = realpath(candidate, NULL);
	struct statfs fs;

	if (!real || statfs(real, &fs) ||
	    (fs.f_type != CGROUP1_MAGIC && fs.f_type != CGROUP2_MAGIC))
		return false;
	*path = mem_printf("%s/", real);
	return true;
}

struct error *cgroup_find(const char *name, char **path)
{
	AUTO_FREE char *root = cgroup_root();
	AUTO_FREE char *below = mem_printf("%s/%s", root ? root : "", name);
	struct error *err;

	if (is_cgroup(name, path) || (root && is_cgroup(below, path)))
		return NULL;
	err = error_new(ERROR_SYSTEM, "there is no cgroup \"%s\"", name);
	error_set_errno(err, ENOENT);
	if (root)
		error_hint(err, "give a directory of %s, in full or relative to it", root);
	else
		error_hint(err, "mount a hierarchy first: mount -t cgroup2 none /sys/fs/cgroup");
	return error_stage(error_field(err, "cgroup"), STAGE_OPEN);
}
