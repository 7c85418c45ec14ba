#include "lib/check/programs.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "lib/base/file.h"
#include "lib/host/processes.h"
#include "lib/host/tracefs.h"
#include "lib/host/workload.h"

#define PROGRAM_LIMIT (1 << 30)

static char *directory_of(const char *absolute)
{
	return mem_strndup(absolute, strrchr(absolute, '/') - absolute);
}

/* A build and a guest have perf2json.jq beside perf2json. `make install` puts it with the samples.
 */
static char *find_jq_module(const char *self)
{
	static const char *const places[] = { ".", "../share/perf2json/samples" };
	AUTO_FREE char *directory = directory_of(self);

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		AUTO_FREE char *path = mem_printf("%s/%s/" JQ_MODULE_NAME, directory, places[i]);
		char *found = realpath(path, NULL);

		if (found)
			return found;
	}
	return NULL;
}

struct error *programs_find(struct programs *programs)
{
	AUTO_FREE char *on_path = file_find_program(WORKLOAD_NAME);

	programs->self = realpath(PROCESSES_OWN_PROGRAM, NULL);
	if (!programs->self)
		return error_hint(
			error_errno(ERROR_SYSTEM, errno, "cannot follow " PROCESSES_OWN_PROGRAM),
			"checks need /proc to be mounted");
	programs->jq = file_find_program("jq");
	programs->jq_module = find_jq_module(programs->self);
	/* Prefer the workload beside perf2json to one on PATH, which may be of another version. */
	programs->workload = workload_find_own();
	if (!programs->workload)
		programs->workload = TAKE(on_path);
	else if (!on_path || strcmp(on_path, programs->workload))
		programs->first_on_path = directory_of(programs->workload);
	return NULL;
}

void programs_free(struct programs *programs)
{
	free(programs->self);
	free(programs->workload);
	free(programs->jq);
	free(programs->jq_module);
	free(programs->first_on_path);
}

/* Creates @path below @directory, and the directories that lead to it. */
static struct error *add_file(const char *directory, const char *path, const char *data,
			      size_t size)
{
	AUTO_FREE char *full = mem_printf("%s/%s", directory, path);
	AUTO_CLOSE int fd = -1;

	for (char *slash = full + strlen(directory); (slash = strchr(slash + 1, '/'));
	     *slash = '/') {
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

static struct error *add_program(const char *directory, const char *name, const char *source)
{
	AUTO_FREE char *data = NULL;
	size_t size = 0;
	struct error *err = file_read(AT_FDCWD, source, PROGRAM_LIMIT, &data, &size);

	return err ? err : add_file(directory, name, data, size);
}

/* Copies the format file of each tracepoint that @text, an event's name or glob, matches. */
static struct error *add_formats(const char *directory, struct tracefs *fs, const char *text)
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
			err = add_file(directory, path, format, strlen(format));
	}
	return err;
}

static struct error *add_named_formats(const char *directory, struct tracefs *fs,
				       const json_t *json)
{
	static const char *const naming_keys[] = { "events", "event", "fallback", "attr",
						   "config" };
	struct error *err = NULL;

	if (json_is_string(json))
		return add_formats(directory, fs, json_string_value(json));
	for (size_t i = 0; !err && i < json_array_size(json); i++)
		err = add_named_formats(directory, fs, json_array_get(json, i));
	for (size_t i = 0; !err && json_is_object(json) && i < ARRAY_SIZE(naming_keys); i++)
		err = add_named_formats(directory, fs, json_object_get(json, naming_keys[i]));
	return err;
}

/* $TMPDIR is not used, since it is often closed to other users. */
static const char *public_directory(void)
{
	struct statvfs mount;

	if (statvfs("/tmp", &mount) || mount.f_flag & (ST_NOEXEC | ST_RDONLY))
		return "/var/tmp";
	return "/tmp";
}

struct error *programs_copy_for(const struct programs *programs, const struct user *user,
				const json_t *request, char **directory)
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

	/* The user gets no write access, and so cannot obstruct the removal of the directory. */
	if (!err && (chown(path, -1, user->gid) || chmod(path, 0750)))
		err = error_errno(ERROR_SYSTEM, errno, "cannot share %s with %s", path, user->name);
	if (err)
		job_remove_scratch(path);
	else
		*directory = TAKE(path);
	return err;
}
