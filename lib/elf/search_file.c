#include "lib/elf/search_file.h"

#include <glob.h>

#include "lib/base/cursor.h"
#include "lib/base/file.h"
#include "lib/base/pattern.h"
#include "lib/elf/search.h"
#include "lib/host/processes.h"
#include "lib/host/procfs_paths.h"
#include "lib/host/workload.h"

#define LOADER_CACHE "/etc/ld.so.cache"
#define LOADER_CACHE_MAGIC "glibc-ld.so.cache1.1"
#define LOADER_CACHE_LIMIT (64 << 20)

/* Where the loaders of various distributions look by themselves, as a pattern for glob(). */
#define SYSTEM_DIRECTORIES "{,/usr,/usr/local}/{lib/*-linux-*,lib64,lib,lib32}"

bool search_answers_to(const char *library, const char *name)
{
	size_t length = strlen(name);

	return !strncmp(library, name, length) && (!library[length] || library[length] == '.') &&
	       (strstr(name, ".so") || !strncmp(library + length, ".so", 3));
}

/* Adds @directory/@name, and then each file in @directory that @name can mean. */
static void add_directory(struct strings *paths, const char *directory, const char *name)
{
	AUTO_STRINGS struct strings files = { 0 };

	strings_add(paths, mem_printf("%s/%s", directory, name));
	error_free(file_list(AT_FDCWD, directory, &files));
	for (size_t i = 0; i < files.count; i++)
		if (search_answers_to(files.items[i], name))
			strings_add(paths, mem_printf("%s/%s", directory, files.items[i]));
}

/* @list is directories separated by colons. $ORIGIN stands for the directory of @program. */
static void add_directories(struct strings *paths, const char *list, const struct binary *program,
			    const char *name)
{
	AUTO_FREE char *copy = mem_strdup(list ? list : "");
	const char *slash = program ? strrchr(program->path, '/') : NULL;

	for (char *rest = copy, *entry; (entry = strsep(&rest, ":"));) {
		bool is_relative = !strncmp(entry, "$ORIGIN", 7) || !strncmp(entry, "${ORIGIN}", 9);
		AUTO_FREE char *directory =
			is_relative && slash ? mem_printf("%.*s%s", (int)(slash - program->path),
							  program->path, strchrnul(entry, '/'))
					     : mem_strdup(entry);

		if (*directory)
			add_directory(paths, directory, name);
	}
}

static void add_system_directories(struct strings *paths, const char *name)
{
	AUTO_STRINGS struct strings globs = { 0 };
	glob_t found = { 0 };

	pattern_expand(SYSTEM_DIRECTORIES, &globs);
	for (size_t i = 0; i < globs.count; i++)
		glob(globs.items[i], i ? GLOB_APPEND : 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		add_directory(paths, found.gl_pathv[i], name);
	globfree(&found);
}

/*
 * The cache is a 48-byte header, 24-byte entries, and strings. An entry gives its strings as
 * offsets from the start of the header.
 */
static void add_cached(struct strings *paths, const char *name)
{
	AUTO_FREE char *file = NULL;
	size_t size = 0;

	error_free(file_read(AT_FDCWD, LOADER_CACHE, LOADER_CACHE_LIMIT, &file, &size));

	const char *cache =
		file ? memmem(file, size, LOADER_CACHE_MAGIC, strlen(LOADER_CACHE_MAGIC)) : NULL;

	if (!cache)
		return;
	size -= cache - file;

	struct cursor c = cursor_over((struct bytes){ (const u8 *)cache, size });

	cursor_bytes(&c, strlen(LOADER_CACHE_MAGIC));

	u32 count = cursor_u32(&c);

	cursor_bytes(&c, 24);
	for (struct bytes entry; count-- && (entry = cursor_bytes(&c, 24)).size;) {
		u32 library = load_u32(entry.data + 4), path = load_u32(entry.data + 8);

		if (library < size && path < size && search_answers_to(cache + library, name))
			strings_add(paths, mem_strdup(cache + path));
	}
}

void search_dynamic(const struct binary *binary, s64 tag, struct strings *texts)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(binary_section(binary, ".dynamic", &header), NULL);
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getdyn(data, i, &entry); i++) {
		const char *text = entry.d_tag == tag ? elf_strptr(binary->elf, header.sh_link,
								   entry.d_un.d_val)
						      : NULL;

		if (text)
			strings_add(texts, mem_strdup(text));
	}
}

/*
 * Adds the candidates from LD_LIBRARY_PATH and from the run path of @program, which may be null, in
 * the loader's order.
 */
static void add_preferred(struct strings *paths, const struct binary *program, const char *name)
{
	AUTO_STRINGS struct strings rpaths = { 0 }, runpaths = { 0 };

	if (program) {
		search_dynamic(program, DT_RPATH, &rpaths);
		search_dynamic(program, DT_RUNPATH, &runpaths);
	}
	if (rpaths.count && !runpaths.count)
		add_directories(paths, rpaths.items[0], program, name);
	add_directories(paths, getenv("LD_LIBRARY_PATH"), program, name);
	if (runpaths.count)
		add_directories(paths, runpaths.items[0], program, name);
}

/*
 * The first of @paths with the machine and word size of @model, which may be null. Empties @paths.
 */
static char *first_loadable(struct strings *paths, const struct binary *model)
{
	char *found = NULL;

	for (size_t i = 0; !found && i < paths->count; i++) {
		AUTO_BINARY struct binary *binary = NULL;

		error_free(binary_open(paths->items[i], -1, &binary));
		if (binary && (!model || (binary->header.e_machine == model->header.e_machine &&
					  gelf_getclass(binary->elf) == gelf_getclass(model->elf))))
			found = mem_strdup(paths->items[i]);
	}
	strings_free(paths);
	return found;
}

/*
 * The library @name that the loader would give @program_name, or perf2json itself if that is null.
 */
static char *find_library(const char *name, const char *program_name)
{
	AUTO_BINARY struct binary *program = NULL, *self = NULL;
	AUTO_FREE char *path = program_name ? workload_find_program(program_name) : NULL;
	struct strings paths = { 0 };

	if (path)
		error_free(search_file(path, &program));
	if (!program)
		error_free(binary_open(PROCESSES_OWN_PROGRAM, -1, &self));
	add_preferred(&paths, program, name);
	add_cached(&paths, name);

	char *found = first_loadable(&paths, program ?: self);

	if (found)
		return found;
	add_system_directories(&paths, name);
	return first_loadable(&paths, program ?: self);
}

struct error *search_file_for(const char *name, const char *program, struct binary **binary)
{
	AUTO_FREE char *found = strchr(name, '/') ? mem_strdup(name) : workload_find_program(name);

	if (!found)
		found = find_library(name, program);
	if (!found)
		return error_hint(search_failed(error_new(
					  ERROR_REQUEST,
					  "there is no program or library called \"%s\"", name)),
				  "give its path, such as ./%s", name);

	AUTO_FREE char *path = procfs_real_path(found);
	struct error *err = binary_open(path, -1, binary);

	if (err && !err->code)
		error_hint(err,
			   "name a compiled program or library; for a script, its interpreter");
	return err;
}

struct error *search_file(const char *name, struct binary **binary)
{
	return search_file_for(name, NULL, binary);
}
