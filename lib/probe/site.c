#include "lib/probe/site.h"

#include <fnmatch.h>
#include <string.h>

#include "lib/base/cursor.h"
#include "lib/base/number.h"
#include "lib/base/suggest.h"
#include "lib/elf/debug_info.h"
#include "lib/elf/search.h"
#include "lib/elf/search_file.h"
#include "lib/probe/entry.h"

void probe_sites_free(struct probe_sites *sites)
{
	for (size_t i = 0; i < sites->count; i++) {
		free(sites->items[i].name);
		free(sites->items[i].arguments);
	}
	free(sites->items);
	code_close(sites->code);
	debug_info_close(sites->debug);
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

struct code *probe_sites_code(struct probe_sites *sites)
{
	return sites->code = sites->code ?: code_open(sites->binary, sites->pid);
}

struct probe_site *probe_sites_add(struct probe_sites *sites, char *name, u64 address)
{
	u64 offset;

	if (!binary_offset(sites->binary, address, &offset)) {
		free(name);
		return NULL;
	}

	struct probe_site *site = MEM_PUSH(sites->items, sites->count);

	*site = (struct probe_site){ name, offset, address, .function_offset = offset };
	return site;
}

void probe_sites_compact(struct probe_sites *sites)
{
	size_t kept = 0;

	for (size_t i = 0; i < sites->count; i++)
		if (sites->items[i].name)
			sites->items[kept++] = sites->items[i];
	sites->count = kept;
}

/* A program's entry point is not called, since the kernel jumps to it. */
static bool is_called(const struct probe_sites *sites, const char *symbol, u64 address)
{
	return !symbol_is_fragment(symbol) &&
	       (!address || address != sites->binary->header.e_entry);
}

/* Adds the site at the file @offset. Outside any routine, it is assumed to start a function. */
static struct error *add_offset(struct probe_sites *sites, u64 offset)
{
	const struct binary *binary = sites->binary;

	for (size_t i = 0; i < binary->segment_count; i++) {
		const GElf_Phdr *segment = &binary->segments[i];
		u64 address = offset - segment->p_offset + segment->p_vaddr;

		if (!(segment->p_flags & PF_X) || offset - segment->p_offset >= segment->p_filesz)
			continue;

		struct code *code = probe_sites_code(sites);
		const struct routine *routine = code_routine_at(code, address);
		struct probe_site *site =
			probe_sites_add(sites, mem_printf("0x%llx", offset), address);

		if (!site)
			break;
		site->is_called =
			(!routine || routine->start == address) &&
			code_frame_at(code, address) != FRAME_IS_PRESENT &&
			is_called(sites, routine && routine->name ? routine->name : "", address);
		return sites->is_exact ? NULL
				       : entry_check_offset(code, address, site->name,
							    address - offset, false);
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

		struct probe_site *site =
			probe_sites_add(sites,
					inside ? mem_printf("%s+0x%llx", match->name, inside)
					       : mem_strdup(match->name),
					match->address + inside);

		if (site)
			site->is_called = !inside && is_called(sites, match->name, match->address);
		if (site && inside && !sites->is_exact)
			err = entry_check_offset(probe_sites_code(sites), site->address, site->name,
						 match->address, true);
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

/* A USDT probe is described by an ELF note of this type, which <sys/sdt.h> leaves in the file. */
#define NT_STAPSDT 3

struct usdt_search {
	const struct binary *binary;
	const char *pattern;
	u64 base; /* the address of .stapsdt.base, or 0 */
	struct probe_sites *sites;
	struct strings others;
};

static u64 read_address(struct cursor *c, const struct binary *binary)
{
	return binary_is_64_bit(binary) ? cursor_u64(c) : cursor_u32(c);
}

/*
 * The kernel raises a semaphore in the first writable mapping of its page of the file. lld starts
 * a segment in the page where the one before it ends, so that mapping can be the wrong one.
 */
static bool is_mapped_twice(const struct binary *binary, u64 address, u64 offset)
{
	u64 page = getpagesize();

	for (size_t i = 0; i < binary->segment_count; i++) {
		const GElf_Phdr *segment = &binary->segments[i];

		if (segment->p_flags & PF_W && segment->p_filesz &&
		    segment->p_vaddr - segment->p_offset < address - offset &&
		    segment->p_offset / page <= offset / page &&
		    offset / page <= (segment->p_offset + segment->p_filesz - 1) / page)
			return true;
	}
	return false;
}

static void consider_note(struct bytes body, void *context)
{
	struct usdt_search *search = context;
	const struct binary *binary = search->binary;
	struct cursor c = cursor_over(body);
	u64 address = read_address(&c, binary), base = read_address(&c, binary);
	u64 semaphore = read_address(&c, binary);
	struct bytes provider = cursor_string(&c), probe = cursor_string(&c);
	struct bytes arguments = cursor_string(&c);
	struct probe_site site = { 0 };

	/* A file that was relocated after linking keeps the old addresses in its notes. */
	u64 shift = search->base ? search->base - base : 0;

	/* The linker leaves the notes of functions that it discards, with no address. */
	if (c.overrun || !address || !binary_offset(binary, address + shift, &site.offset) ||
	    (semaphore && !binary_offset(binary, semaphore + shift, &site.semaphore)))
		return;
	site.address = address + shift;
	site.function_offset = site.offset;
	if (semaphore && is_mapped_twice(binary, semaphore + shift, site.semaphore))
		site.hidden_semaphore = semaphore + shift;
	site.name = mem_printf("%s:%s", provider.data, probe.data);
	if (fnmatch(search->pattern, site.name, 0)) {
		strings_add(&search->others, site.name);
		return;
	}
	site.arguments = mem_strdup((const char *)arguments.data);
	*MEM_PUSH(search->sites->items, search->sites->count) = site;
}

static int compare_sites(const void *left, const void *right)
{
	const struct probe_site *a = left, *b = right;
	int order = strcmp(a->name, b->name);

	return order ? order : (a->offset > b->offset) - (a->offset < b->offset);
}

static struct error *no_usdt(const struct usdt_search *search)
{
	const char *path = search->binary->path;
	struct suggestion suggestion = { .typed = search->pattern };

	if (!search->others.count)
		return error_hint(
			search_failed(error_new(ERROR_REQUEST, "%s has no USDT probes", path)),
			"they may be in one of its libraries; uprobe: works on any function");
	for (size_t i = 0; i < search->others.count; i++) {
		const char *name = search->others.items[i];

		suggest_offer(&suggestion, name);
		suggest_offer_as(&suggestion, strchr(name, ':') + 1, name);
	}

	AUTO_FREE char *hint = mem_printf("perf2json list 'usdt:%s:*' shows its probes", path);

	return suggest_hint(&suggestion,
			    search_failed(error_new(ERROR_REQUEST, "%s has no USDT probe \"%s\"",
						    path, search->pattern)),
			    hint);
}

struct error *probe_add_usdt(struct probe_sites *sites, const char *pattern)
{
	const struct binary *binary = sites->binary;
	struct usdt_search search = { .binary = binary, .pattern = pattern, .sites = sites };
	struct error *err = NULL;
	GElf_Shdr base;

	sites->by_glob = search_is_glob(pattern);
	if (binary_section(binary, ".stapsdt.base", &base))
		search.base = base.sh_addr;
	binary_notes(binary, "stapsdt", NT_STAPSDT, consider_note, &search);
	if (sites->count)
		qsort(sites->items, sites->count, sizeof(*sites->items), compare_sites);
	else
		err = no_usdt(&search);
	strings_free(&search.others);
	return err;
}

struct error *probe_find_usdt(const char *file, const char *pattern, struct probe_sites *sites)
{
	return probe_sites_open(sites, file, 0) ?: probe_add_usdt(sites, pattern);
}
