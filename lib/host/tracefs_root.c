#include "lib/host/tracefs_root.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

#include "lib/host/lockdown.h"

/* The mount calls of Linux 5.2, which have the same numbers on all common architectures. */
enum {
	NR_FSOPEN = 430,
	NR_FSCONFIG = 431,
	NR_FSMOUNT = 432
};
enum {
	FS_CLOEXEC = 1,
	FS_CMD_CREATE = 6,
	FS_READ_ONLY = 1
};

/* Each try_*() returns 0 or an errno. */
static int try_events(struct tracefs_root *root, int dir, const char *path, const char *where)
{
	root->events = openat(dir, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (root->events < 0)
		return errno;
	root->where = mem_strdup(where);
	return 0;
}

static int try_directory(struct tracefs_root *root, const char *directory)
{
	AUTO_FREE char *path = mem_printf("%s/events", directory);

	return try_events(root, AT_FDCWD, path, directory);
}

/* Returns the root of a mount that is in no mount table, or a negative errno. */
static int mount_detached(unsigned int flags)
{
	AUTO_CLOSE int context = (int)syscall(NR_FSOPEN, "tracefs", FS_CLOEXEC);

	if (context < 0 || syscall(NR_FSCONFIG, context, FS_CMD_CREATE, NULL, NULL, 0))
		return -errno;

	int mount = (int)syscall(NR_FSMOUNT, context, FS_CLOEXEC, flags);

	return mount < 0 ? -errno : mount;
}

static int try_detached_mount(struct tracefs_root *root)
{
	root->mount = mount_detached(FS_READ_ONLY);
	if (root->mount < 0)
		return -root->mount;

	int code = try_events(root, root->mount, "events", "a detached mount");

	if (code)
		scope_close(&root->mount);
	return code;
}

/*
 * Where tracefs is mounted, read once. No fd is cached: it would keep root's access after setuid().
 */
static struct strings mounted;

static void read_mounts(void)
{
	FILE *table = setmntent("/proc/self/mounts", "re");
	AUTO_STRINGS struct strings in_debugfs = { 0 };

	if (!table)
		return;
	for (struct mntent *entry; (entry = getmntent(table));) {
		if (!strcmp(entry->mnt_type, "tracefs"))
			strings_add(&mounted, mem_strdup(entry->mnt_dir));
		else if (!strcmp(entry->mnt_type, "debugfs"))
			strings_add(&in_debugfs, mem_printf("%s/tracing", entry->mnt_dir));
	}
	endmntent(table);

	/*
	 * Try debugfs last, because looking in its "tracing" makes the kernel mount tracefs there.
	 */
	for (size_t i = 0; i < in_debugfs.count; i++)
		strings_add(&mounted, TAKE(in_debugfs.items[i]));
}

/* The directories where the mount table has tracefs. */
static const struct strings *mounted_roots(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_mounts);
	return &mounted;
}

static struct error *refusal(int code, struct error *err)
{
	error_set_errno(err, code);
	return error_stage(err, STAGE_TRACEFS);
}

static struct error *locked_down(void)
{
	return error_hint(error_new(ERROR_SYSTEM, "tracefs is closed, because " LOCKDOWN_CAUSE),
			  LOCKDOWN_FIX);
}

/* Returns the fd @root if @file can be written under it; else closes it and returns -errno. */
static int keep_if_writable(int root, const char *file)
{
	if (root < 0)
		return root;

	AUTO_CLOSE int fd = openat(root, file, O_WRONLY | O_APPEND | O_CLOEXEC);
	int code = errno;

	if (fd >= 0)
		return root;
	close(root);
	return -code;
}

struct error *tracefs_open_writable(const char *file, int *root)
{
	const struct strings *roots = mounted_roots();
	int code = 0;

	for (size_t i = 0; i <= roots->count; i++) {
		int fd = i < roots->count ? open(roots->items[i], O_PATH | O_DIRECTORY | O_CLOEXEC)
					  : mount_detached(0);

		*root = keep_if_writable(fd < 0 && i < roots->count ? -errno : fd, file);
		if (*root >= 0)
			return NULL;
		if (!code || *root == -ENOENT)
			code = -*root;
	}
	if (lockdown_hides_kernel())
		return refusal(EPERM, locked_down());

	struct error *err = error_errno(ERROR_SYSTEM, code, "cannot write %s in tracefs", file);

	return refusal(code, error_hint(err, "run as root, with CAP_SYS_ADMIN or with tracefs "
					     "mounted for writing"));
}

static struct error *find_live(struct tracefs_root *root)
{
	const struct strings *roots = mounted_roots();
	const char *denied = NULL;
	struct error *err;

	for (size_t i = 0; i < roots->count; i++) {
		int code = try_directory(root, roots->items[i]);

		if (!code)
			return NULL;
		if (code == EACCES && !denied)
			denied = roots->items[i];
	}

	int code = try_detached_mount(root);

	if (!code)
		return NULL;
	if (!denied && lockdown_hides_kernel())
		return refusal(EPERM, locked_down());
	if (denied) {
		err = error_new(ERROR_SYSTEM, "tracefs is at %s, but user %d may not read it",
				denied, geteuid());
		error_hint(err,
			   "run as root, or pass --tracefs DIR with a saved copy of its events "
			   "directory");
		return refusal(EACCES, err);
	}
	if (code == ENODEV) {
		err = error_new(ERROR_SYSTEM, "this kernel has no tracefs, and so no tracepoints");
		return refusal(code, error_hint(err, "build it with CONFIG_EVENT_TRACING=y"));
	}
	err = error_errno(ERROR_SYSTEM, code, "tracefs is not mounted, and mounting it failed");
	return refusal(code,
		       error_hint(err, "run as root, or pass --tracefs DIR with a saved copy; "
				       "to mount it: mount -t tracefs nodev "
				       "/sys/kernel/tracing"));
}

struct error *tracefs_root_open(struct tracefs_root *root, const char *copy)
{
	if (!copy)
		return find_live(root);

	int code = try_directory(root, copy);

	if (!code)
		return NULL;
	return refusal(0, error_hint(error_errno(code == EACCES ? ERROR_SYSTEM : ERROR_REQUEST,
						 code, "cannot open %s/events", copy),
				     "--tracefs takes a readable directory that holds "
				     "events/SYSTEM/EVENT/format"));
}

void tracefs_root_close(struct tracefs_root *root)
{
	scope_close(&root->events);
	scope_close(&root->mount);
	free(TAKE(root->where));
}
