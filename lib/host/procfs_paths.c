#include "lib/host/procfs_paths.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* From Linux 5.6, and the same on all common architectures. */
#define NR_OPENAT2 437
#define RESOLVE_IN_ROOT 0x10

char *procfs_root_path(int pid, const char *path)
{
	return mem_printf(PROCFS "/%d/root%s", pid, path);
}

char *procfs_program_path(int pid)
{
	return mem_printf(PROCFS "/%d/exe", pid);
}

char *procfs_mapping_path(int pid, u64 start, u64 end)
{
	return mem_printf(PROCFS "/%d/map_files/%llx-%llx", pid, start, end);
}

char *procfs_fd_path(int fd)
{
	return mem_printf(PROCFS "/self/fd/%d", fd);
}

static bool is_file(const char *path, const struct stat *file)
{
	struct stat other;

	return path && !stat(path, &other) && other.st_dev == file->st_dev &&
	       other.st_ino == file->st_ino;
}

/*
 * Under /proc/PID/root, a symbolic link to an absolute path means a file in that process's root,
 * but an ordinary lookup starts again from ours. Returns @path without such links, or null.
 */
static char *resolve_in_root(const char *path)
{
	int length = 0;

	if (sscanf(path, PROCFS "/%*[0-9]/root%n", &length) || !length || path[length] != '/')
		return NULL;

	AUTO_FREE char *prefix = mem_strndup(path, length);
	AUTO_CLOSE int root = open(prefix, O_PATH | O_CLOEXEC);
	const u64 how[] = { O_PATH | O_CLOEXEC, 0, RESOLVE_IN_ROOT };
	AUTO_CLOSE int fd = (int)syscall(NR_OPENAT2, root, path + length, how, sizeof(how));
	AUTO_FREE char *link = procfs_fd_path(fd);
	char inside[PATH_MAX] = "";
	struct stat file;

	if (fd < 0 || fstat(fd, &file) || readlink(link, inside, sizeof(inside) - 1) < 0)
		return NULL;

	/* The link is relative to our root if the file is reachable from there, as in a chroot. */
	return is_file(inside, &file) ? mem_strdup(inside) : mem_printf("%s%s", prefix, inside);
}

char *procfs_real_path(const char *given)
{
	AUTO_FREE char *rooted = resolve_in_root(given);
	const char *path = rooted ? rooted : given;
	AUTO_FREE char *real = realpath(path, NULL);
	AUTO_FREE char *here = getcwd(NULL, 0);
	struct stat file;

	if (stat(path, &file))
		return mem_strdup(path);
	if (is_file(real, &file))
		return TAKE(real);
	return *path == '/' || !here ? mem_strdup(path) : mem_printf("%s/%s", here, path);
}
