/* Where a breakpoint goes: at a symbol, in a file as linked or in a process as loaded. */
#include <sys/mman.h>

#include "lib/elf/search.h"
#include "lib/host/procfs.h"
#include "lib/symbols/dso.h"
#include "lib/symbols/variable.h"

static struct error *no_symbol(const char *where, const char *name, const struct matches *matches)
{
	struct error *err =
		search_failed(error_new(ERROR_REQUEST, "%s has no symbol \"%s\"", where, name));

	if (matches->nearest && !matches->imported)
		return error_hint(err, "did you mean \"%s\"?", matches->nearest);
	return error_hint(err, "a stripped file needs its debug symbols installed; a library's "
			       "symbol needs --pid, once the process has loaded it");
}

/* The global among @matches, or else the only one. */
static struct error *choose(const struct binary *binary, const char *name,
			    const struct matches *matches, u64 *address, u64 *size)
{
	const struct binary_symbol *chosen = &matches->items[0];
	size_t globals = 0;

	for (size_t i = 0; i < matches->count; i++) {
		if (!matches->items[i].local) {
			chosen = &matches->items[i];
			globals++;
		}
	}
	if (matches->count > 1 && globals != 1)
		return error_hint(error_new(ERROR_REQUEST, "%zu symbols in %s match \"%s\"",
					    matches->count, binary->path, name),
				  "give the address of the one that you mean, as mem:ADDRESS");
	if (chosen->type == STT_TLS)
		return error_hint(error_new(ERROR_REQUEST,
					    "%s is thread-local, so it has no single address",
					    name),
				  "give one thread's address, as mem:ADDRESS");
	if (chosen->type == STT_GNU_IFUNC)
		return error_hint(error_new(ERROR_REQUEST,
					    "%s is an IFUNC: the symbol marks a resolver, which "
					    "does not run for each call",
					    name),
				  "name one of its implementations");
	*address = chosen->address;
	*size = chosen->size;
	return NULL;
}

struct error *probe_find_linked(const char *path, const char *symbol, u64 *address, u64 *size)
{
	AUTO_BINARY struct binary *binary = NULL;
	AUTO_MATCHES struct matches matches = { 0 };
	struct error *err = search_file(path, &binary);

	if (!err)
		err = search_symbols(binary, 0, symbol, SEARCH_ANY, &matches);
	if (err)
		return err;
	if (!matches.count)
		return no_symbol(binary->path, symbol, &matches);
	return choose(binary, symbol, &matches, address, size);
}

/* The executable file mappings of a process, with the program's first. */
struct loaded {
	struct stat program;
	struct mapping *mappings; /* with file names of their own */
	size_t count;
};

static void keep_mapping(const struct mapping *mapping, void *context)
{
	struct loaded *loaded = context;

	if (!(mapping->prot & PROT_EXEC) || !mapping->ino)
		return;

	struct mapping *kept = MEM_PUSH(loaded->mappings, loaded->count);

	if (mapping->ino == loaded->program.st_ino) {
		kept = loaded->mappings;
		memmove(kept + 1, kept, (loaded->count - 1) * sizeof(*kept));
	}
	*kept = *mapping;
	kept->filename.data =
		(u8 *)mem_strndup((const char *)mapping->filename.data, mapping->filename.size);
}

static void loaded_free(struct loaded *loaded)
{
	for (size_t i = 0; i < loaded->count; i++)
		free((u8 *)loaded->mappings[i].filename.data);
	free(loaded->mappings);
}

/* Null if the file is out of reach, or is not ELF. */
static struct binary *open_mapped(const struct mapping *mapping)
{
	struct dso dso = { .path = (char *)mapping->filename.data,
			   .identity = dso_identity_of(mapping),
			   .pid = mapping->pid,
			   .start = mapping->addr,
			   .end = mapping->addr + mapping->len,
			   .fd = -1 };
	struct binary *binary = NULL;

	if (dso_open(&dso))
		error_free(binary_open(dso.path, dso.fd, &binary));
	scope_close(&dso.fd);
	return binary;
}

/* How far the file was loaded from the addresses that it was linked at. */
static bool find_bias(const struct binary *binary, const struct mapping *mapping, u64 *bias)
{
	for (size_t i = 0; i < binary->segment_count; i++) {
		const GElf_Phdr *segment = &binary->segments[i];

		if (segment->p_flags & PF_X && segment->p_offset < mapping->pgoff + mapping->len &&
		    mapping->pgoff < segment->p_offset + segment->p_filesz) {
			*bias = (mapping->addr - mapping->pgoff) -
				(segment->p_vaddr - segment->p_offset);
			return true;
		}
	}
	return false;
}

struct error *probe_find_loaded(int pid, const char *symbol, u64 *address, u64 *size)
{
	AUTO_FREE char *program = mem_printf(PROCFS "/%d/exe", pid);
	AUTO_FREE char *where = mem_printf("process %d", pid);
	AUTO(loaded_free) struct loaded loaded = { 0 };
	AUTO_MATCHES struct matches missed = { 0 };

	if (stat(program, &loaded.program))
		loaded.program.st_ino = 0;

	struct error *err = procfs_mappings(PROCFS, pid, keep_mapping, &loaded);

	if (err)
		return error_context(err, "looking for %s", symbol);
	for (size_t i = 0; i < loaded.count; i++) {
		AUTO_BINARY struct binary *binary = open_mapped(&loaded.mappings[i]);
		AUTO_MATCHES struct matches matches = { 0 };
		u64 bias;

		if (!binary || !find_bias(binary, &loaded.mappings[i], &bias))
			continue;
		error_free(search_symbols(binary, pid, symbol, SEARCH_ANY, &matches));
		if (matches.count) {
			err = choose(binary, symbol, &matches, address, size);
			if (!err)
				*address += bias;
			return err;
		}
		missed.imported |= matches.imported;
		if (!missed.nearest)
			missed.nearest = TAKE(matches.nearest);
	}
	return no_symbol(where, symbol, &missed);
}
