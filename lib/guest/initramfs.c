#include "lib/guest/initramfs.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/base/file.h"
#include "lib/host/in_guest.h"

#define LIMIT ((u64)INITRAMFS_LIMIT_MB << 20)

static void put(struct initramfs *archive, const void *data, size_t size)
{
	if (!archive->err && !file_write_all(archive->fd, data, size))
		archive->err = error_errno(ERROR_SYSTEM, errno, "cannot store the guest's files");
	archive->size += size;
}

static void put_padded(struct initramfs *archive, const void *data, size_t size)
{
	put(archive, data, size);
	put(archive, "\0\0\0", -archive->size % 4);
}

/* In cpio's "newc" format. Of the header's 13 numbers, the ids and devices stay 0. */
static void put_entry(struct initramfs *archive, const char *name, mode_t mode, time_t modified,
		      struct bytes contents)
{
	AUTO_FREE char *header =
		mem_printf("070701%08zx%08x%016x%08x%08x%08zx%032x%08zx%08x%s",
			   json_object_size(archive->paths), mode, 0, 1, (u32)modified,
			   contents.size, 0, strlen(name) + 1, 0, name);

	put_padded(archive, header, strlen(header) + 1);
	put_padded(archive, contents.data, contents.size);
}

static bool has(const struct initramfs *archive, const char *path)
{
	return !*path || json_object_get(archive->paths, path);
}

static void add_entry(struct initramfs *archive, const char *path, mode_t mode, time_t modified,
		      struct bytes contents)
{
	if (has(archive, path))
		return;

	AUTO_FREE char *parent = mem_strndup(path, strrchr(path, '/') - path);

	add_entry(archive, parent, S_IFDIR | 0755, 0, (struct bytes){ 0 });
	json_object_set_new_nocheck(archive->paths, path, json_true());
	put_entry(archive, path + 1, mode, modified, contents);
}

void initramfs_add(struct initramfs *archive, const char *path, mode_t mode, const void *contents,
		   size_t size)
{
	json_object_del(archive->paths, path);
	add_entry(archive, path, mode, 0, (struct bytes){ contents, size });
}

/* The caller frees the result, which is empty if @path is no link. */
static char *link_target(const char *path)
{
	char target[PATH_MAX];
	ssize_t size = readlink(path, target, sizeof(target));

	return mem_strndup(target, size < 0 ? 0 : size);
}

/* Adds this machine's @source, of which lstat() gave @status, at the guest's @path. */
static void copy(struct initramfs *archive, const char *source, const struct stat *status,
		 const char *path)
{
	AUTO_FREE char *contents = NULL;
	size_t size = 0;

	/* Every file becomes root's, so drop the set-id bits, and let all users read it. */
	mode_t mode = (status->st_mode & ~(S_ISUID | S_ISGID)) | 0444 |
		      (status->st_mode & 0111 ? 0111 : 0);

	if (archive->err || has(archive, path))
		return;
	if (S_ISLNK(mode)) {
		contents = link_target(source);
		size = strlen(contents);
	} else if (S_ISREG(mode) && archive->size + status->st_size > LIMIT) {
		archive->err = error_hint(
			error_new(ERROR_REQUEST, "with %s, the guest's files would exceed %d MiB",
				  source, INITRAMFS_LIMIT_MB),
			"they are kept in its memory, so copy fewer, or attach a disk with --qemu");
	} else if (S_ISREG(mode)) {
		archive->err = file_read(AT_FDCWD, source, LIMIT, &contents, &size);
	}
	add_entry(archive, path, mode, status->st_mtime, (struct bytes){ (u8 *)contents, size });
}

static bool can_be_copied(const struct stat *status)
{
	return S_ISREG(status->st_mode) || S_ISDIR(status->st_mode) || S_ISLNK(status->st_mode);
}

/*
 * Copies each component of @path, following links. *@real is the directory to start from, with ""
 * for the root, and ends as the real path of @path.
 */
static bool mirror_from(struct initramfs *archive, char **real, const char *path)
{
	AUTO_FREE char *names = mem_strdup(path);

	if (*path == '/')
		**real = '\0';
	for (char *rest = names, *name; (name = strsep(&rest, "/"));) {
		if (!strcmp(name, "..") && **real)
			*strrchr(*real, '/') = '\0';
		if (!*name || !strcmp(name, ".") || !strcmp(name, ".."))
			continue;

		AUTO_FREE char *next = mem_printf("%s/%s", *real, name);
		AUTO_FREE char *target = link_target(next);
		struct stat status;

		if (in_guest_is_hidden(next) || lstat(next, &status) || !can_be_copied(&status))
			return false;
		copy(archive, next, &status, next);
		if (*target && !mirror_from(archive, real, target))
			return false;
		if (!*target)
			mem_append(real, "/%s", name);
	}
	return true;
}

char *initramfs_mirror(struct initramfs *archive, const char *path)
{
	AUTO_FREE char *here = *path == '/' ? mem_strdup("") : getcwd(NULL, 0);
	AUTO_FREE char *absolute = here ? mem_printf("%s/%s", here, path) : NULL;
	AUTO_FREE char *real = mem_strdup("");

	/* access() fails on a loop of links, which mirror_from() would follow for ever. */
	if (!absolute || access(path, F_OK) || !mirror_from(archive, &real, absolute))
		return NULL;
	return *real ? TAKE(real) : mem_strdup("/");
}

static void add_below(struct initramfs *archive, const char *root, const char *directory)
{
	AUTO_FREE char *source = mem_printf("%s%s", root, directory);
	AUTO_STRINGS struct strings names = { 0 };

	if (!archive->err)
		archive->err = file_list_all(source, &names);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *path = mem_printf("%s/%s", directory, names.items[i]);
		AUTO_FREE char *file = mem_printf("%s%s", root, path);
		struct stat status;

		if (lstat(file, &status) || !can_be_copied(&status))
			continue;
		copy(archive, file, &status, path);
		if (S_ISDIR(status.st_mode))
			add_below(archive, root, path);
	}
}

void initramfs_add_root(struct initramfs *archive, const char *directory)
{
	add_below(archive, directory, "");
}

void initramfs_begin(struct initramfs *archive)
{
	*archive = (struct initramfs){ .fd = -1, .paths = json_object() };
	archive->err = file_in_memory("initramfs", (struct bytes){ 0 }, &archive->fd);
}

struct error *initramfs_finish(struct initramfs *archive)
{
	put_entry(archive, "TRAILER!!!", 0, 0, (struct bytes){ 0 });
	return TAKE(archive->err);
}

void initramfs_free(struct initramfs *archive)
{
	if (archive->paths)
		scope_close(&archive->fd);
	json_decref(archive->paths);
	error_free(archive->err);
}
