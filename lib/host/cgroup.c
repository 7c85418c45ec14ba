#include "lib/host/cgroup.h"

#include <dirent.h>
#include <errno.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>

#include "lib/base/file.h"

#define THREADS_LIMIT (64 << 20)

#define CGROUP1_MAGIC 0x27e0eb
#define CGROUP2_MAGIC 0x63677270

/* The perf_event controller is in cgroup v2, unless a v1 hierarchy has claimed it. */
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

/* A unit's cgroup has the unit's name. As with systemctl, @name may omit ".service". */
static bool is_unit(const char *directory, const char *name)
{
	const char *suffix = strrchr(directory, '.');
	size_t length = strlen(name);

	if (!suffix || strncmp(directory, name, length))
		return false;
	if (!strcmp(suffix, ".service"))
		return !directory[length] || directory + length == suffix;
	return !directory[length] && strstr(".scope .slice .socket .mount .swap", suffix);
}

static void look_in(const char *parent, const char *name, struct strings *children,
		    struct strings *units)
{
	DIR *directory = opendir(parent);

	for (struct dirent *entry; directory && (entry = readdir(directory));)
		if (entry->d_type == DT_DIR && entry->d_name[0] != '.')
			strings_add(is_unit(entry->d_name, name) ? units : children,
				    mem_printf("%s/%s", parent, entry->d_name));
	if (directory)
		closedir(directory);
}

/* Searches breadth first, so that a system unit wins over a user's or a container's. */
static void find_units(const char *root, const char *name, struct strings *units)
{
	AUTO_STRINGS struct strings level = { 0 };

	strings_add(&level, mem_strdup(root));
	while (level.count && !units->count) {
		struct strings next = { 0 };

		for (size_t i = 0; i < level.count; i++)
			look_in(level.items[i], name, &next, units);
		strings_free(&level);
		level = next;
	}
	strings_sort(units);
}

struct error *cgroup_find(const char *name, char **path)
{
	AUTO_FREE char *root = cgroup_root();
	AUTO_FREE char *below = mem_printf("%s/%s", root ? root : "", name);
	AUTO_STRINGS struct strings units = { 0 };
	struct error *err;

	if (is_cgroup(name, path) || (root && is_cgroup(below, path)))
		return NULL;
	if (root && !strchr(name, '/'))
		find_units(root, name, &units);
	if (units.count == 1 && is_cgroup(units.items[0], path))
		return NULL;
	if (units.count > 1) {
		err = error_new(ERROR_REQUEST, "%zu units are named \"%s\"", units.count, name);
		return error_hint(error_field(err, "cgroup"),
				  "give the path of one, such as %s or %s", units.items[0],
				  units.items[1]);
	}
	err = error_new(ERROR_SYSTEM, "there is no cgroup \"%s\"", name);
	error_set_errno(err, ENOENT);
	if (root)
		error_hint(err,
			   "give a directory of %s, in full or relative to it, or the name of a "
			   "systemd unit that is running",
			   root);
	else
		error_hint(err, "mount a hierarchy first: mount -t cgroup2 none /sys/fs/cgroup");
	return error_stage(error_field(err, "cgroup"), STAGE_OPEN);
}

/* Version 2 lists a cgroup's threads in "cgroup.threads", and version 1 in "tasks". */
static void add_threads(int top, const char *path, struct numbers *tids, struct strings *below)
{
	AUTO_STRINGS struct strings names = { 0 };
	u64 tid;

	error_free(file_list(top, path, &names));
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *entry = mem_printf("%s/%s", path, names.items[i]);
		AUTO_FREE char *text = NULL;

		if (strcmp(names.items[i], "cgroup.threads") && strcmp(names.items[i], "tasks"))
			strings_add(below, TAKE(entry));
		else
			error_free(file_read(top, entry, THREADS_LIMIT, &text, NULL));
		for (char *rest = text; rest;)
			if (number_parse(strsep(&rest, "\n"), &tid) && tid)
				numbers_add(tids, (int)tid);
	}
}

void cgroup_threads(int directory, struct numbers *tids)
{
	AUTO_STRINGS struct strings paths = { 0 };

	/* A path that is not a directory lists as empty. */
	strings_add(&paths, mem_strdup("."));
	for (size_t i = 0; i < paths.count; i++)
		add_threads(directory, paths.items[i], tids, &paths);
}
