#include "lib/probe/variable.h"

#include "lib/elf/search.h"
#include "lib/elf/search_file.h"
#include "lib/probe/mapped.h"

static struct error *no_symbol(const char *where, const char *name, const struct matches *matches)
{
	struct error *err =
		search_failed(error_new(ERROR_REQUEST, "%s has no symbol \"%s\"", where, name));

	if (matches->nearest && !matches->imported)
		return error_hint(err, "did you mean \"%s\"?", matches->nearest);
	return error_hint(err, "a stripped file needs its debug symbols installed; a library's "
			       "symbol needs --pid, once the process has loaded it");
}

/* Chooses the only global symbol among @matches, or else the only match. */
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
	*size = chosen->type == STT_FUNC ? 1 : chosen->size; /* a function stands for its entry */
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

struct error *probe_find_loaded(int pid, const char *symbol, u64 *address, u64 *size)
{
	AUTO_FREE char *where = mem_printf("process %d", pid);
	AUTO_MAPPED_FILES struct mapped_files files = { 0 };
	AUTO_MATCHES struct matches missed = { 0 };
	struct error *err = mapped_files_read(pid, &files);

	if (err)
		return error_context(err, "looking for %s", symbol);
	for (size_t i = 0; i < files.count; i++) {
		AUTO_BINARY struct binary *binary = NULL;
		AUTO_MATCHES struct matches matches = { 0 };
		u64 bias;

		error_free(binary_open(files.items[i].path, -1, &binary));
		if (!binary || !mapped_file_bias(&files.items[i], binary, &bias))
			continue;
		error_free(search_symbols(binary, files.tid, symbol, SEARCH_ANY, &matches));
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
