#include "lib/host/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>

#define CGROUP1_MAGIC 0x27e0eb
#define CGROUP2_MAGIC 0x63677270

/* The controller is in version 2 unless a version 1 hierarchy has claimed it. */
static char *find_hierarchy(void)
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

static int open_cgroup(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct statfs fs;

	if (fd >= 0 &&
	    (fstatfs(fd, &fs) || (fs.f_type != CGROUP1_MAGIC && fs.f_type != CGROUP2_MAGIC)))
		scope_close(&fd);
	return fd;
}

struct error *cgroup_open(const char *name, int *fd)
{
	*fd = open_cgroup(name);
	if (*fd >= 0)
		return NULL;

	AUTO_FREE char *root = find_hierarchy();
	AUTO_FREE char *path = mem_printf("%s/%s", root ? root : "", name);
	struct error *err;

	*fd = root ? open_cgroup(path) : -1;
	if (*fd >= 0)
		return NULL;
	err = error_new(ERROR_SYSTEM, "there is no cgroup \"%s\"", name);
	err->code = ENOENT;
	if (root)
		error_hint(err, "give a directory of %s, in full or relative to it", root);
	else
		error_hint(err, "mount a hierarchy first: mount -t cgroup2 none /sys/fs/cgroup");
	return error_stage(error_field(err, "cgroup"), "open");
}
