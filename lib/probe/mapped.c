#include "lib/probe/mapped.h"

#include <string.h>
#include <sys/mman.h>

#include "lib/host/procfs.h"
#include "lib/host/procfs_paths.h"

#define DELETED " (deleted)"

static bool is_same(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/*
 * Returns a path that reaches the file of @mapping, or null. The link in map_files always leads to
 * the right file, but only root may follow it. Other users compare inode numbers alone, since on
 * overlayfs and btrfs the device in maps is not the one that stat() gives.
 */
static char *find_path(const struct mapping *mapping, const char *name, struct stat *status)
{
	AUTO_STRINGS struct strings paths = { 0 };
	struct stat sure;

	strings_add(&paths, mem_strdup(name));
	strings_add(&paths, procfs_root_path(mapping->pid, name));
	strings_add(&paths, procfs_program_path(mapping->pid));
	strings_add(&paths,
		    procfs_mapping_path(mapping->pid, mapping->addr, mapping->addr + mapping->len));

	bool is_sure = !stat(paths.items[paths.count - 1], &sure);

	for (size_t i = 0; i < paths.count; i++)
		if (!stat(paths.items[i], status) &&
		    (is_sure ? is_same(status, &sure) : status->st_ino == mapping->ino))
			return mem_strdup(paths.items[i]);
	return NULL;
}

static const struct mapped_file *find(const struct mapped_files *files, const struct stat *status)
{
	for (size_t i = 0; i < files->count; i++)
		if (is_same(&files->items[i].status, status))
			return &files->items[i];
	return NULL;
}

const struct mapped_file *mapped_files_find(const struct mapped_files *files, const char *path)
{
	struct stat status;

	return stat(path, &status) ? NULL : find(files, &status);
}

static void add_mapping(const struct mapping *mapping, void *context)
{
	struct mapped_files *files = context;
	struct mapped_file file = { .start = mapping->addr,
				    .size = mapping->len,
				    .offset = mapping->pgoff };
	size_t length = mapping->filename.size;

	if (!(mapping->prot & PROT_EXEC) || !mapping->ino)
		return;
	if (length > strlen(DELETED) &&
	    !memcmp(mapping->filename.data + length - strlen(DELETED), DELETED, strlen(DELETED)))
		length -= strlen(DELETED);
	file.name = mem_strndup((const char *)mapping->filename.data, length);
	file.path = find_path(mapping, file.name, &file.status);
	if (file.path && !find(files, &file.status)) {
		*MEM_PUSH(files->items, files->count) = file;
		return;
	}
	free(file.name);
	free(file.path);
}

/* Once the first thread has exited, the process's own directory shows no memory and no files. */
static int find_live_thread(int pid)
{
	AUTO_NUMBERS struct numbers tids = { 0 };

	if (!procfs_alive(PROCFS, pid))
		error_free(procfs_threads(PROCFS, pid, &tids));
	for (size_t i = 0; i < tids.count; i++)
		if (procfs_alive(PROCFS, tids.items[i]))
			return tids.items[i];
	return pid;
}

struct error *mapped_files_read(int pid, struct mapped_files *files)
{
	*files = (struct mapped_files){ .tid = find_live_thread(pid) };

	struct error *err = procfs_mappings(PROCFS, files->tid, add_mapping, files);
	AUTO_FREE char *exe = procfs_program_path(files->tid);
	const struct mapped_file *program = mapped_files_find(files, exe);

	if (program) {
		struct mapped_file first = *program;

		memmove(files->items + 1, files->items, (program - files->items) * sizeof(first));
		files->items[0] = first;
	}
	return err;
}

void mapped_files_free(struct mapped_files *files)
{
	for (size_t i = 0; i < files->count; i++) {
		free(files->items[i].name);
		free(files->items[i].path);
	}
	free(files->items);
	*files = (struct mapped_files){ 0 };
}

bool mapped_file_bias(const struct mapped_file *file, const struct binary *binary, u64 *bias)
{
	for (size_t i = 0; i < binary->segment_count; i++) {
		const GElf_Phdr *segment = &binary->segments[i];

		if (segment->p_flags & PF_X && segment->p_offset < file->offset + file->size &&
		    file->offset < segment->p_offset + segment->p_filesz) {
			*bias = (file->start - file->offset) -
				(segment->p_vaddr - segment->p_offset);
			return true;
		}
	}
	return false;
}
