#include "lib/probe/file.h"

#include <string.h>

#include "lib/elf/search.h"
#include "lib/elf/search_file.h"
#include "lib/host/procfs_paths.h"
#include "lib/probe/mapped.h"
#include "lib/probe/probe.h"

void probe_files_free(struct probe_files *files)
{
	for (size_t i = 0; i < files->count; i++)
		free(files->items[i].path);
	free(files->items);
}

static void add_file(struct probe_files *files, const char *path, int pid)
{
	struct stat status = { 0 };

	stat(path, &status);
	for (size_t i = 0; i < files->count; i++)
		if (files->items[i].device == status.st_dev &&
		    files->items[i].inode == status.st_ino)
			return;
	*MEM_PUSH(files->items, files->count) =
		(struct probe_file){ mem_strdup(path), pid, status.st_dev, status.st_ino };
}

/*
 * Programs ask for a library by its soname, which need not be its file's name: libc.so.6 may be
 * libc-2.31.so.
 */
static bool has_soname(const struct mapped_file *file, const char *name)
{
	AUTO_BINARY struct binary *binary = NULL;
	AUTO_STRINGS struct strings names = { 0 };

	error_free(binary_open(file->path, -1, &binary));
	if (binary)
		search_dynamic(binary, DT_SONAME, &names);
	return names.count && search_answers_to(names.items[0], name);
}

/*
 * The file of @mapped that @name means, or null. @ours is the file that @name means to perf2json
 * itself, or null.
 */
static const struct mapped_file *choose(const struct mapped_files *mapped, const char *name,
					const struct binary *ours)
{
	const struct mapped_file *same = ours ? mapped_files_find(mapped, ours->path) : NULL;
	AUTO_FREE char *rooted = procfs_root_path(mapped->tid, name);
	AUTO_BINARY struct binary *theirs = NULL;

	if (!same && *name == '/')
		error_free(search_file(rooted, &theirs));
	if (theirs)
		same = mapped_files_find(mapped, theirs->path);
	for (size_t i = 0; !same && i < mapped->count; i++) {
		const struct mapped_file *file = &mapped->items[i];
		const char *base = basename(file->name);

		if (!strcmp(file->name, name) || (ours && !strcmp(file->name, ours->path)) ||
		    (!strchr(name, '/') && (!strcmp(base, name) || search_answers_to(base, name) ||
					    has_soname(file, name))))
			same = file;
	}
	return same;
}

static void add_for_process(struct probe_files *files, int pid, const char *name,
			    const struct binary *ours, struct warnings *warnings)
{
	AUTO_MAPPED_FILES struct mapped_files mapped = { 0 };

	error_free(mapped_files_read(pid, &mapped));

	const struct mapped_file *file = choose(&mapped, name, ours);

	if (file)
		add_file(files, file->path, mapped.tid);
	else if (ours)
		add_file(files, ours->path, 0);

	/*
	 * No mappings means that the process has gone or cannot be read, which opening the event
	 * reports.
	 */
	if (!file && mapped.count && ours)
		probe_warn(
			warnings,
			error_hint(error_new(ERROR_NONE,
					     "process %d maps no %s, so the probe fires only if it "
					     "or a child loads %s later",
					     pid, name, ours->path),
				   "/proc/%d/maps lists its files", pid));
}

struct error *probe_files_find(const char *name, const char *program, const struct numbers *tasks,
			       struct warnings *warnings, struct probe_files *files)
{
	AUTO_BINARY struct binary *ours = NULL;
	AUTO_ERROR struct error *err = search_file_for(name, program, &ours);

	for (size_t i = 0; i < tasks->count; i++)
		add_for_process(files, tasks->items[i], name, ours, warnings);
	if (!files->count && ours)
		add_file(files, ours->path, 0);
	return files->count ? NULL : TAKE(err);
}
