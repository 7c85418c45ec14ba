#include "lib/check/files.h"

#include <errno.h>
#include <sys/stat.h>

#include "lib/base/file.h"
#include "lib/json/jsondoc.h"
#include "lib/json/jsonw.h"

static bool is_named_as_check(const char *name)
{
	const char *suffix = strrchr(name, '.');

	return suffix && (!strcasecmp(suffix, ".json") || !strcasecmp(suffix, ".jsonc"));
}

/* Warns if @path, which is not run, looks like a check or may hold checks. */
static void warn_if_missed(const char *path, struct warnings *warnings)
{
	AUTO_FREE char *text = NULL;
	struct stat status;

	if (stat(path, &status))
		return;
	if (S_ISREG(status.st_mode) && status.st_size <= JSONDOC_MAX_SIZE)
		error_free(file_read(AT_FDCWD, path, JSONDOC_MAX_SIZE, &text, NULL));
	if (S_ISDIR(status.st_mode))
		error_hint(warnings_add(warnings,
					"%s is a link to a directory, and is not searched", path),
			   "name it on the command line");
	else if (text && strstr(text, "\"expect\"") &&
		 strchr("{[/#\xef", text[strspn(text, " \t\r\n")]))
		error_hint(warnings_add(warnings, "%s looks like a check, but is not run", path),
			   "end its name in .json or .jsonc, or name it on the command line");
}

/* Adds the checks' files at any depth. Links to directories are not followed, to avoid loops. */
static struct error *find_below(const char *directory, struct strings *paths,
				struct warnings *warnings)
{
	AUTO_STRINGS struct strings names = { 0 };
	struct error *err = file_list(AT_FDCWD, directory, &names);
	const char *slash = directory[strlen(directory) - 1] == '/' ? "" : "/";

	for (size_t i = 0; !err && i < names.count; i++) {
		AUTO_FREE char *path = mem_printf("%s%s%s", directory, slash, names.items[i]);
		struct stat status;

		if (!lstat(path, &status) && S_ISDIR(status.st_mode))
			err = find_below(path, paths, warnings);
		else if (is_named_as_check(names.items[i]))
			strings_add(paths, TAKE(path));
		else
			warn_if_missed(path, warnings);
	}
	return err;
}

static struct error *find_files(const char *operand, struct strings *paths,
				struct warnings *warnings)
{
	size_t before = paths->count;
	struct stat status;
	struct error *err;

	if (stat(operand, &status))
		return error_errno(ERROR_REQUEST, errno, "cannot read %s", operand);
	if (!S_ISDIR(status.st_mode)) {
		strings_add(paths, mem_strdup(operand));
		return NULL;
	}
	err = find_below(operand, paths, warnings);
	if (!err && paths->count == before)
		err = error_hint(error_new(ERROR_REQUEST, "there are no checks in %s", operand),
				 "a check's file name ends in .json or .jsonc");
	return err;
}

/* A file holds checks one after another, or in an array. */
static void read_file(struct check_file *file)
{
	AUTO_JSON json_t *values = NULL;
	struct error *err = jsondoc_read(file->path, &values);
	json_t *checks = values;

	if (json_array_size(values) == 1 && json_is_array(json_array_get(values, 0)))
		checks = json_array_get(values, 0);
	if (!err && !json_array_size(checks))
		err = error_new(ERROR_REQUEST, "there is no check in %s", file->path);
	if (err)
		err->kind = ERROR_REQUEST;
	else
		file->checks = json_incref(checks);
	file->err = err;
}

struct error *check_files_read(struct check_files *files, const struct strings *operands,
			       struct warnings *warnings)
{
	AUTO_STRINGS struct strings paths = { 0 };
	struct error *err = NULL;

	for (size_t i = 0; !err && i < operands->count; i++)
		err = find_files(operands->items[i], &paths, warnings);
	for (size_t i = 0; !err && i < paths.count; i++) {
		struct check_file *file = MEM_PUSH(files->items, files->count);

		file->path = TAKE(paths.items[i]);
		read_file(file);
	}
	return err;
}

void check_files_free(struct check_files *files)
{
	for (size_t i = 0; i < files->count; i++) {
		free(files->items[i].path);
		json_decref(files->items[i].checks);
		error_free(files->items[i].err);
	}
	free(files->items);
}
