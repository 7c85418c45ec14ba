#include "lib/probe/site.h"

#include <string.h>

#include "lib/base/number.h"
#include "lib/elf/search.h"
#include "lib/elf/search_file.h"

void probe_sites_free(struct probe_sites *sites)
{
	for (size_t i = 0; i < sites->count; i++) {
		free(sites->items[i].name);
		free(sites->items[i].arguments);
	}
	free(sites->items);
	binary_close(sites->binary);
	*sites = (struct probe_sites){ 0 };
}

struct error *probe_sites_open(struct probe_sites *sites, const char *file, int pid)
{
	*sites = (struct probe_sites){ .pid = pid };

	struct error *err = search_file(file, &sites->binary);

	sites->path = err ? NULL : sites->binary->path;
	return err;
}

struct address_test {
	u64 address;
	bool at_start, inside;
};

static void test_symbol(const struct binary_symbol *symbol, void *context)
{
	struct address_test *test = context;

	if (!symbol->code || test->address - symbol->address >= symbol->size)
		return;
	if (test->address == symbol->address && !symbol_is_fragment(symbol->name))
		test->at_start = true;
	else
		test->inside = true;
}

/* Takes over @name. A program's entry point is not ->is_called, since the kernel jumps to it. */
static void add_site(struct probe_sites *sites, char *name, u64 address, u64 offset, bool at_start)
{
	*MEM_PUSH(sites->items, sites->count) = (struct probe_site){
		.name = name,
		.offset = offset,
		.address = address,
		.is_called = at_start && (!address || address != sites->binary->header.e_entry),
	};
}

/*
 * Adds the site at the file @offset. If no symbol covers @offset, it is assumed to start a
 * function.
 */
static struct error *add_offset(struct probe_sites *sites, u64 offset)
{
	const struct binary *binary = sites->binary;

	for (size_t i = 0; i < binary->segment_count; i++) {
		const GElf_Phdr *segment = &binary->segments[i];
		struct address_test test = { offset - segment->p_offset + segment->p_vaddr };

		if (!(segment->p_flags & PF_X) || offset - segment->p_offset >= segment->p_filesz)
			continue;
		error_free(binary_symbols(binary, sites->pid, test_symbol, &test));
		add_site(sites, mem_printf("0x%llx", offset), test.address, offset,
			 test.at_start || !test.inside);
		return NULL;
	}

	struct error *err = error_new(ERROR_REQUEST, "%s has no code at file offset 0x%llx",
				      binary->path, offset);

	if (binary_offset(binary, offset, &(u64){ 0 }) && binary->header.e_type == ET_EXEC) {
		binary_offset(binary, offset, &offset);
		return error_hint(err, "that looks like an address; its offset is 0x%llx", offset);
	}
	return error_hint(err, "name the function, or see the offsets in objdump -dF");
}

static struct error *no_function(const struct binary *binary, const char *name,
				 const struct matches *matches)
{
	struct error *err = search_failed(
		error_new(ERROR_REQUEST, "%s has no function \"%s\"", binary->path, name));

	AUTO_FREE char *others = strings_join(&matches->others, "\", \"");

	if (matches->others.count)
		return error_hint(err, "it has \"%s\"", others);
	if (strstr(name, " ") && !strpbrk(name, "<("))
		return error_hint(err, "the first argument must start with $ or NAME=");
	if (matches->data)
		return error_hint(err, "that is a variable; mem:%s watches it", name);
	if (matches->imported)
		return error_hint(err, "it comes from a shared library, such as libc.so.6; "
				       "name that in place of the program");
	if (matches->nearest)
		return error_hint(err, "did you mean \"%s\"?", matches->nearest);
	return error_hint(err,
			  "perf2json list 'uprobe:%s:*' shows its functions; "
			  "a stripped file needs its debug symbols installed",
			  binary->path);
}

static struct error *indirect(const struct binary *binary, const char *name, u64 offset)
{
	return error_hint(
		error_new(ERROR_REQUEST,
			  "%s in %s is an IFUNC: the symbol marks a resolver, which picks an "
			  "implementation at load time and does not run for each call",
			  name, binary->path),
		"with debug symbols installed, probe the implementations, often "
		"'uprobe:%s:__%s_*'; "
		"the resolver is at offset 0x%llx",
		binary->path, name, offset);
}

static struct error *add_functions(struct probe_sites *sites, const char *place)
{
	const struct binary *binary = sites->binary;
	AUTO_MATCHES struct matches matches = { 0 };
	AUTO_FREE char *name = mem_strdup(place);
	char *plus = strrchr(name, '+');
	u64 inside = 0, offset;

	if (plus && number_parse(plus + 1, &inside))
		*plus = '\0';

	struct error *err = search_symbols(binary, sites->pid, name, SEARCH_CODE, &matches);

	sites->by_glob = matches.by_glob;
	for (size_t i = 0; !err && i < matches.count; i++) {
		const struct binary_symbol *match = &matches.items[i];
		u64 size = match->size ? match->size : match->limit - match->address;

		if (!binary_offset(binary, match->address, &offset))
			continue;
		if (match->type == STT_GNU_IFUNC) {
			if (!matches.by_glob)
				return indirect(binary, name, offset);
			continue;
		}
		if (inside >= size)
			return error_hint(
				error_new(ERROR_REQUEST,
					  "offset %llu is outside %s, which has %llu bytes", inside,
					  match->name, size),
				"see its instructions in objdump -d");
		add_site(sites,
			 inside ? mem_printf("%s+0x%llx", match->name, inside)
				: mem_strdup(match->name),
			 match->address + inside, offset + inside,
			 !inside && !symbol_is_fragment(match->name));
	}
	return err || sites->count ? err : no_function(binary, name, &matches);
}

struct error *probe_add_functions(struct probe_sites *sites, const char *place)
{
	u64 offset;

	return number_parse(place, &offset) ? add_offset(sites, offset)
					    : add_functions(sites, place);
}

struct error *probe_find_functions(const char *file, const char *place, struct probe_sites *sites)
{
	return probe_sites_open(sites, file, 0) ?: probe_add_functions(sites, place);
}

bool probe_find_variable(const struct probe_sites *sites, const char *name, u64 *address)
{
	AUTO_MATCHES struct matches matches = { 0 };

	error_free(search_symbols(sites->binary, sites->pid, name, SEARCH_ANY, &matches));
	if (matches.count != 1 || matches.items->type == STT_TLS)
		return false;
	*address = matches.items->address;
	return true;
}
