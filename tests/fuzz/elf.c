/* Any bytes as a mapped file, as a file to probe, and as a mangled name. */
#include <sys/mman.h>

#include "lib/elf/demangle.h"
#include "lib/probe/site.h"
#include "lib/symbols/dso.h"
#include "lib/symbols/dso_file.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void symbolize(int fd, char *path)
{
	struct dso dso = { .path = path, .fd = fd };

	if (fstat(fd, &dso.status))
		abort();
	error_free(dso_read(&dso));
	for (size_t i = 0; i < dso.table.count; i++) {
		struct symbol *symbol = &dso.table.symbols[i];

		if (symtab_find(&dso.table, symbol->start) != symbol)
			abort();
		symtab_readable(&dso.table, symbol);
	}
	symtab_free(&dso.table);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("input", 0);
	AUTO_FREE char *path = mem_printf("/proc/self/fd/%d", fd);
	AUTO_FREE char *name = mem_strndup(size ? (const char *)data : "", size);
	struct probe_sites sites;
	u64 address;

	if (write(fd, data, size) != (ssize_t)size)
		abort();
	symbolize(fd, path);
	error_free(probe_find_functions(path, "*+1", &sites));
	if (sites.binary)
		probe_find_variable(&sites, "word", &address);
	probe_sites_free(&sites);
	error_free(probe_find_usdt(path, "marks:t*", &sites));
	probe_sites_free(&sites);
	free(symbol_demangle(name));
	return 0;
}
