#include "lib/probe/usdt_sites.h"

#include <fnmatch.h>

#include "lib/base/cursor.h"
#include "lib/base/suggest.h"
#include "lib/elf/search.h"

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
