#include "lib/check/user.h"

#include <errno.h>
#include <ftw.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "lib/base/file.h"
#include "lib/base/number.h"
#include "lib/host/tracefs.h"

#define PROGRAM_LIMIT (1 << 30)

struct error *user_find(const char *name, struct user *user)
{
	const struct passwd *entry = getpwnam(name);
	u64 number = 0;

	if (!entry && (!number_parse(name, &number) || number >= (uid_t)-1))
		return error_hint(error_new(ERROR_REQUEST, "no user is named \"%s\"", name),
				  "give a name such as \"nobody\", or a uid");
	if (!entry)
		entry = getpwuid(number);
	*user = (struct user){ name, entry ? entry->pw_uid : number,
			       entry ? entry->pw_gid : number };
	return NULL;
}

bool user_become(const struct user *user)
{
	const struct passwd *entry = getpwuid(user->uid);

	if (entry ? initgroups(entry->pw_name, user->gid) : setgroups(0, NULL))
		return false;
	if (setgid(user->gid) || setuid(user->uid))
		return false;
	return !access(".", X_OK) || !chdir("/");
}

/* Creates @path below @kit, and the directories that lead to it. */
static struct error *add_file(const char *kit, const char *path, const char *data, size_t size)
{
	AUTO_FREE char *full = mem_printf("%s/%s", kit, path);
	AUTO_CLOSE int fd = -1;

	for (char *slash = full + strlen(kit); (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		if (!mkdir(full, 0755))
			chmod(full, 0755); /* whatever the umask */
	}
	fd = open(full, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0700);
	for (ssize_t written; fd >= 0 && size; data += written, size -= written)
		if ((written = write(fd, data, size)) < 0)
			break;
	if (fd < 0 || size || fchmod(fd, 0755))
		return error_errno(ERROR_SYSTEM, errno, "cannot write %s", full);
	return NULL;
}

static struct error *add_program(const char *kit, const char *name, const char *source)
{
	AUTO_FREE char *data = NULL;
	size_t size = 0;
	struct error *err = file_read(AT_FDCWD, source, PROGRAM_LIMIT, &data, &size);

	return err ? err : add_file(kit, name, data, size);
}

/* If @text is no tracepoint's name or glob, it matches none and nothing is added. */
static struct error *add_formats(const char *kit, struct tracefs *fs, const char *text)
{
	AUTO_STRINGS struct strings names = { 0 };
	AUTO_FREE char *pattern = mem_strdup(text);
	char *separator = strpbrk(pattern, ":/");
	struct error *err = NULL;

	if (!separator)
		return NULL;
	*separator = ':';
	*strchrnul(separator + 1, ':') = '\0'; /* modifiers */
	error_free(tracefs_match(fs, pattern, &names));
	for (size_t i = 0; !err && i < names.count; i++) {
		AUTO_FREE char *path = mem_printf("events/%s/format", names.items[i]);
		AUTO_FREE char *format = NULL;

		*strchr(path, ':') = '/';
		err = tracefs_format(fs, names.items[i], &format);
		if (!err)
			err = add_file(kit, path, format, strlen(format));
	}
	return err;
}

static struct error *add_named_formats(const char *kit, struct tracefs *fs, const json_t *json)
{
	static const char *const leads[] = { "events", "event", "fallback", "attr", "config" };
	struct error *err = NULL;

	if (json_is_string(json))
		return add_formats(kit, fs, json_string_value(json));
	for (size_t i = 0; !err && i < json_array_size(json); i++)
		err = add_named_formats(kit, fs, json_array_get(json, i));
	for (size_t i = 0; !err && json_is_object(json) && i < ARRAY_SIZE(leads); i++)
		err = add_named_formats(kit, fs, json_object_get(json, leads[i]));
	return err;
}

/* Not $TMPDIR, which is as likely to be private as the checkout is. */
static const char *public_directory(void)
{
	struct statvfs mount;

	if (statvfs("/tmp", &mount) || mount.f_flag & (ST_NOEXEC | ST_RDONLY))
		return "/var/tmp";
	return "/tmp";
}

struct error *user_make_kit(const struct user *user, const struct programs *programs,
			    const json_t *request, char **kit)
{
	AUTO_FREE char *path = mem_printf("%s/perf2json-check.XXXXXX", public_directory());
	AUTO_TRACEFS struct tracefs *fs = tracefs_new(NULL);
	struct error *err;

	if (!mkdtemp(path))
		return error_errno(ERROR_SYSTEM, errno, "cannot make a directory in %s",
				   public_directory());
	err = add_program(path, "perf2json", programs->self);
	if (!err && programs->workload)
		err = add_program(path, WORKLOAD_NAME, programs->workload);
	if (!err && !json_object_get(request, "tracefs"))
		err = add_named_formats(path, fs, request);

	/* It stays ours, so that the user can put nothing in the way of its removal. */
	if (!err && (chown(path, -1, user->gid) || chmod(path, 0750)))
		err = error_errno(ERROR_SYSTEM, errno, "cannot share %s with %s", path, user->name);
	if (err)
		user_remove_kit(path);
	else
		*kit = TAKE(path);
	return err;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	(void)status, (void)kind, (void)walk;
	return remove(path);
}

void user_remove_kit(const char *kit)
{
	nftw(kit, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
