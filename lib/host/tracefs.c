#include "lib/host/tracefs.h"

#include <errno.h>
#include <fnmatch.h>
#include <mntent.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

#include "lib/base/file.h"
#include "lib/base/idmap.h"
#include "lib/base/number.h"
#include "lib/base/suggest.h"
#include "lib/host/lockdown.h"
#include "lib/trace/format.h"

#define FORMAT_LIMIT (1 << 20)
#define LIST_LIMIT (256 << 20)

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

struct tracefs {
	char *root;	    /* the saved copy, if there is one */
	char *where;	    /* set once the events are found */
	int events;	    /* the events directory */
	int mount;	    /* a detached mount's root, kept open so that "events/.." works */
	struct strings all; /* every tracepoint, once a search has needed them */
	bool indexed;
	struct idmap names; /* by id */
};

struct tracefs *tracefs_new(const char *root)
{
	struct tracefs *fs = mem_alloc(sizeof(*fs));

	fs->root = root ? mem_strdup(root) : NULL;
	fs->events = fs->mount = -1;
	return fs;
}

void tracefs_free(struct tracefs *fs)
{
	if (!fs)
		return;
	scope_close(&fs->events);
	scope_close(&fs->mount);
	strings_free(&fs->all);
	idmap_clear(&fs->names, free);
	free(fs->root);
	free(fs->where);
	free(fs);
}

/* Each try_*() returns 0 or an errno. */
static int try_events(struct tracefs *fs, int dir, const char *path, const char *where)
{
	fs->events = openat(dir, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fs->events < 0)
		return errno;
	fs->where = mem_strdup(where);
	return 0;
}

static int try_root(struct tracefs *fs, const char *root)
{
	AUTO_FREE char *path = mem_printf("%s/events", root);

	return try_events(fs, AT_FDCWD, path, root);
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

static int try_detached_mount(struct tracefs *fs)
{
	fs->mount = mount_detached(FS_READ_ONLY);
	if (fs->mount < 0)
		return -fs->mount;

	int code = try_events(fs, fs->mount, "events", "a detached mount");

	if (code)
		scope_close(&fs->mount);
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

static struct error *find_live(struct tracefs *fs)
{
	const struct strings *roots = mounted_roots();
	const char *denied = NULL;
	struct error *err;

	for (size_t i = 0; i < roots->count; i++) {
		int code = try_root(fs, roots->items[i]);

		if (!code)
			return NULL;
		if (code == EACCES && !denied)
			denied = roots->items[i];
	}

	int code = try_detached_mount(fs);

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

static struct error *find_events(struct tracefs *fs)
{
	if (fs->where)
		return NULL;
	if (!fs->root)
		return find_live(fs);

	int code = try_root(fs, fs->root);

	if (!code)
		return NULL;
	return refusal(0, error_hint(error_errno(code == EACCES ? ERROR_SYSTEM : ERROR_REQUEST,
						 code, "cannot open %s/events", fs->root),
				     "--tracefs takes a readable directory that holds "
				     "events/SYSTEM/EVENT/format"));
}

struct error *tracefs_locate(struct tracefs *fs, const char **where)
{
	struct error *err = find_events(fs);

	*where = fs->where;
	return err;
}

static struct error *unreadable(const struct tracefs *fs, struct error *err)
{
	if (err && err->code == EACCES)
		error_hint(err, "run as root, or pass --tracefs DIR with a readable copy");
	return error_stage(error_context(err, "reading the events of %s", fs->where),
			   STAGE_TRACEFS);
}

struct error *tracefs_read(struct tracefs *fs, const char *file, char **text)
{
	AUTO_FREE char *path = mem_printf("../%s", file);

	return find_events(fs)
		       ?: unreadable(fs, file_read(fs->events, path, LIST_LIMIT, text, NULL));
}

static struct error *match_system(struct tracefs *fs, const char *system, const char *pattern,
				  struct strings *names)
{
	AUTO_STRINGS struct strings events = { 0 };
	AUTO_ERROR struct error *err = file_list(fs->events, system, &events);

	/*
	 * Control files, such as "enable", lie among the directories at both levels. A system of
	 * probes or of a module may have been removed since the systems were listed.
	 */
	if (err)
		return err->code == ENOTDIR || err->code == ENOENT ? NULL
								   : unreadable(fs, TAKE(err));
	for (size_t i = 0; i < events.count; i++) {
		if (fnmatch(pattern, events.items[i], 0))
			continue;

		AUTO_FREE char *path = mem_printf("%s/%s/format", system, events.items[i]);

		if (!faccessat(fs->events, path, F_OK, 0) || errno == EACCES)
			strings_add(names, mem_printf("%s:%s", system, events.items[i]));
	}
	return NULL;
}

/*
 * Another run's probes vanish when that run ends, and an event on one would keep that run from
 * removing it. So only a pattern that spells out PROBE_GROUP_PREFIX matches them.
 */
static bool system_matches(const char *pattern, const char *system)
{
	return !fnmatch(pattern, system, 0) && (fnmatch(PROBE_GROUP_PREFIX "*", system, 0) ||
						!fnmatch(PROBE_GROUP_PREFIX "*", pattern, 0));
}

static struct error *search(struct tracefs *fs, const char *pattern, struct strings *names)
{
	AUTO_STRINGS struct strings systems = { 0 };
	AUTO_FREE char *copy = mem_strdup(pattern);
	char *event = copy, *system = strsep(&event, ":");
	struct error *err = find_events(fs);

	if (!err)
		err = unreadable(fs, file_list(fs->events, ".", &systems));
	for (size_t i = 0; !err && event && i < systems.count; i++)
		if (system_matches(system, systems.items[i]))
			err = match_system(fs, systems.items[i], event, names);
	return err;
}

/* Patterns that start with "*:" share one cached list, since each would read every directory. */
struct error *tracefs_match(struct tracefs *fs, const char *pattern, struct strings *names)
{
	if (strncmp(pattern, "*:", 2) != 0)
		return search(fs, pattern, names);

	struct error *err = fs->all.count ? NULL : search(fs, "*:*", &fs->all);

	for (size_t i = 0; i < fs->all.count; i++)
		if (!fnmatch(pattern + 2, strchr(fs->all.items[i], ':') + 1, 0))
			strings_add(names, mem_strdup(fs->all.items[i]));
	if (err)
		strings_free(&fs->all);
	return err;
}

struct error *tracefs_unknown(struct tracefs *fs, const char *name)
{
	AUTO_STRINGS struct strings names = { 0 };
	const char *colon = strchr(name, ':');
	struct suggestion whole = { .typed = name };
	struct error *err;

	error_free(tracefs_match(fs, "*:*", &names));
	for (size_t i = 0; i < names.count; i++) {
		const char *event = strchr(names.items[i], ':') + 1;

		/* The right event in the wrong system, or in none, beats any misspelling. */
		if (!strcmp(event, colon ? colon + 1 : name)) {
			whole.best = names.items[i];
			break;
		}
		suggest_offer(&whole, names.items[i]);
	}
	err = error_new(ERROR_REQUEST, "no tracepoint %s \"%s\"",
			tracefs_is_glob(name) ? "matches" : "is named", name);
	error_kernel_lacks(err);
	return suggest_hint(&whole, err, "`perf2json list` shows the events of this machine");
}

/* Sets *@text to null if the file is not there. */
static struct error *read_event_file(struct tracefs *fs, const char *name, const char *file,
				     char **text)
{
	AUTO_FREE char *copy = mem_strdup(name);
	char *event = copy, *system = strsep(&event, ":");
	AUTO_ERROR struct error *err = find_events(fs);

	*text = NULL;
	if (err || !event || !file_name_is_plain(system) || !file_name_is_plain(event))
		return TAKE(err);

	AUTO_FREE char *path = mem_printf("%s/%s/%s", system, event, file);

	err = file_read(fs->events, path, FORMAT_LIMIT, text, NULL);
	if (err && (err->code == ENOENT || err->code == ENOTDIR || err->code == ENAMETOOLONG))
		return NULL;
	return unreadable(fs, TAKE(err));
}

struct error *tracefs_format_if_any(struct tracefs *fs, const char *name, char **text)
{
	return read_event_file(fs, name, "format", text);
}

struct error *tracefs_format(struct tracefs *fs, const char *name, char **text)
{
	struct error *err = tracefs_format_if_any(fs, name, text);

	return err || *text ? err : tracefs_unknown(fs, name);
}

struct error *tracefs_id(struct tracefs *fs, const char *name, u64 *id)
{
	AUTO_FREE char *text = NULL;
	struct error *err = read_event_file(fs, name, "id", &text);

	if (err || (text && number_parse(text, id)))
		return err;

	/* Saved copies and the ftrace system may lack id files; the format has an ID line. */
	free(TAKE(text));
	err = tracefs_format(fs, name, &text);
	if (err)
		return err;

	char *line = text ? strstr(text, "\nID:") : NULL;

	if (line && (line += 4, number_parse(strsep(&line, "\n"), id)))
		return NULL;
	return error_new(ERROR_REQUEST, "%s has neither an id file nor an ID line", name);
}

struct error *tracefs_name(struct tracefs *fs, u64 id, const char **name)
{
	AUTO_STRINGS struct strings names = { 0 };
	struct error *err = fs->indexed ? NULL : tracefs_match(fs, "*:*", &names);

	for (size_t i = 0; !err && i < names.count; i++) {
		u64 known = 0;
		AUTO_ERROR struct error *failed = tracefs_id(fs, names.items[i], &known);

		if (failed && failed->kind == ERROR_SYSTEM)
			err = TAKE(failed);
		else if (!failed && !idmap_get(&fs->names, known))
			idmap_put(&fs->names, known, TAKE(names.items[i]));
	}
	fs->indexed = !err;
	*name = idmap_get(&fs->names, id);
	return err;
}
