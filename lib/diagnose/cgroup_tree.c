#include "lib/diagnose/cgroup_tree.h"

#include <string.h>

#include "lib/base/file.h"

static bool has_file(const char *directory, const char *name)
{
	AUTO_FREE char *path = mem_printf("%s/%s", directory, name);

	return !access(path, F_OK);
}

/* Every cgroup of version 2 has the file cgroup.type, except for the root. */
static char *find_root(const char *path)
{
	AUTO_FREE char *at = realpath(path, NULL);

	while (at && has_file(at, "cgroup.type") && strrchr(at, '/') != at)
		*strrchr(at, '/') = '\0';
	return at && !has_file(at, "cgroup.type") ? TAKE(at) : NULL;
}

char *cgroup_tree_fix(const char *path)
{
	AUTO_FREE char *root = find_root(path);

	if (!root)
		return NULL;

	AUTO_FREE char *available = file_read_line("%s/cgroup.controllers", root);
	AUTO_FREE char *enabled = file_read_line("%s/cgroup.subtree_control", root);

	if (!available || !*available || (enabled && *enabled))
		return NULL;

	/* Any controller will do, and pids costs least. */
	const char *choice = strstr(available, "pids") ?: available;

	return mem_printf("echo +%.*s > %s/cgroup.subtree_control", (int)strcspn(choice, " "),
			  choice, root);
}
