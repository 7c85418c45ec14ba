/* Where a uprobe goes: in a function, or at a USDT note. */
#include "lib/elf/probe.h"

#include <fnmatch.h>

#include "lib/base/cursor.h"
#include "lib/base/number.h"
#include "lib/base/suggest.h"
#include "lib/elf/search.h"

#define NT_STAPSDT 3

void probe_sites_free(struct probe_sites *sites)
{
	for (size_t i = 0; i < sites->count; i++) {
		free(sites->items[i].name);
		free(sites->items[i].arguments);
	}
	free(sites->items);
	free(sites->path);
	*sites = (struct probe_sites){ 0 };
}

static struct error *conclude(struct probe_sites *sites, const struct binary *binary,
			      struct error *err)
{
	if (err)
		probe_sites_free(sites);
	else
		sites->path = mem_strdup(binary->path);
	return err;
}

static struct error *add_offset(const struct binary *binary, u64 offset, struct probe_sites *sites)
{
	for (size_t i = 0; i < binary->segment_count; i++) {
		const GElf_Phdr *segment = &binary->segments[i];

		if (segment->p_flags & PF_X && offset - segment->p_offset < segment->p_filesz) {
			*MEM_PUSH(sites->items, sites->count) =
				(struct probe_site){ mem_printf("0x%llx", offset), offset };
			return NULL;
		}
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

static struct error *add_functions(const struct binary *binary, const char *place,
				   struct probe_sites *sites)
{
	AUTO_MATCHES struct matches matches = { 0 };
	AUTO_FREE char *name = mem_strdup(place);
	char *plus = strrchr(name, '+');
	u64 inside = 0, offset;

	if (plus && number_parse(plus + 1, &inside))
		*plus = '\0';

	struct error *err = search_symbols(binary, 0, name, SEARCH_CODE, &matches);

	for (size_t i = 0; !err && i < matches.count; i++) {
		const struct binary_symbol *match = &matches.items[i];
		u64 size = match->size ? match->size : match->limit - match->address;

		if (!binary_offset(binary, match->address, &offset))
			continue;
		if (match->type == STT_GNU_IFUNC) {
			if (!search_is_glob(name))
				return indirect(binary, name, offset);
			continue;
		}
		if (inside >= size)
			return error_hint(
				error_new(ERROR_REQUEST,
					  "offset %llu is outside %s, which has %llu bytes", inside,
					  match->name, size),
				"see its instructions in objdump -d");
		*MEM_PUSH(sites->items, sites->count) =
			(struct probe_site){ inside ? mem_printf("%s+0x%llx", match->name, inside)
						    : mem_strdup(match->name),
					     offset + inside };
	}
	return err || sites->count ? err : no_function(binary, name, &matches);
}

static struct error *add_place(const struct binary *binary, const char *place,
			       struct probe_sites *sites)
{
	u64 offset;

	return number_parse(place, &offset) ? add_offset(binary, offset, sites)
					    : add_functions(binary, place, sites);
}

struct error *probe_find_functions(const char *file, const char *place, struct probe_sites *sites)
{
	AUTO_BINARY struct binary *binary = NULL;
	struct error *err = search_file(file, &binary);

	*sites = (struct probe_sites){ 0 };
	return conclude(sites, binary, err ? err : add_place(binary, place, sites));
}

struct placing {
	const struct binary *binary;
	u64 offset;
	bool at_start, inside;
};

static void place_in(const struct binary_symbol *symbol, void *context)
{
	struct placing *placing = context;
	u64 start;

	if (!symbol->code || !symbol->size ||
	    !binary_offset(placing->binary, symbol->address, &start) ||
	    placing->offset - start >= symbol->size)
		return;
	if (placing->offset == start && !symbol_is_fragment(symbol->name))
		placing->at_start = true;
	else
		placing->inside = true;
}

/* An offset that no symbol covers is taken on trust. */
static bool is_called(const struct binary *binary, const struct probe_site *site)
{
	struct placing placing = { binary, site->offset };
	u64 number;

	if (binary->header.e_entry && binary_offset(binary, binary->header.e_entry, &number) &&
	    number == site->offset)
		return false;
	if (!number_parse(site->name, &number))
		return !symbol_is_fragment(site->name);
	error_free(binary_symbols(binary, 0, place_in, &placing));
	return placing.at_start || !placing.inside;
}

static struct error *keep_called(const struct binary *binary, const char *place,
				 struct probe_sites *sites)
{
	size_t kept = 0;

	for (size_t i = 0; i < sites->count; i++) {
		if (is_called(binary, &sites->items[i]))
			sites->items[kept++] = sites->items[i];
		else
			free(sites->items[i].name);
	}
	sites->count = kept;
	if (kept)
		return NULL;
	return error_hint(error_new(ERROR_REQUEST,
				    "%s in %s is not the start of a function that is called, so a "
				    "return probe there would corrupt the stack",
				    place, binary->path),
			  "name a function, or use uprobe: for this place");
}

struct error *probe_find_returns(const char *file, const char *place, struct probe_sites *sites)
{
	AUTO_BINARY struct binary *binary = NULL;
	struct error *err = search_file(file, &binary);

	*sites = (struct probe_sites){ 0 };
	if (!err)
		err = add_place(binary, place, sites);
	return conclude(sites, binary, err ? err : keep_called(binary, place, sites));
}

struct usdt_search {
	const struct binary *binary;
	const char *pattern;
	u64 base; /* the address of .stapsdt.base, or 0 */
	struct probe_sites *sites;
	struct strings others;
};

static u64 read_address(struct cursor *c, const struct binary *binary)
{
	return gelf_getclass(binary->elf) == ELFCLASS64 ? cursor_u64(c) : cursor_u32(c);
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

static struct error *add_usdt(const struct binary *binary, const char *pattern,
			      struct probe_sites *sites)
{
	struct usdt_search search = { .binary = binary, .pattern = pattern, .sites = sites };
	struct error *err = NULL;
	GElf_Shdr base;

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
	AUTO_BINARY struct binary *binary = NULL;
	struct error *err = search_file(file, &binary);

	*sites = (struct probe_sites){ 0 };
	return conclude(sites, binary, err ? err : add_usdt(binary, pattern, sites));
}
