#include "lib/probe/function_copies.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "lib/base/idmap.h"
#include "lib/base/number.h"
#include "lib/elf/search.h"
#include "lib/probe/inlined.h"

/* The length of one suffix of a compiler's copy, such as ".isra.0", at @text; or 0. */
static size_t suffix_length(const char *text)
{
	static const char *const suffixes[] = { ".isra.",  ".constprop.", ".lto_priv.",
						".llvm.",  ".__uniq.",	  ".specialized.",
						".clone.", ".argelim",	  ".argprom" };

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		size_t length = strlen(suffixes[i]);

		if (strncmp(text, suffixes[i], length))
			continue;
		if (text[length - 1] != '.')
			return length;

		size_t digits = strspn(text + length, "0123456789");

		return digits ? length + digits : 0;
	}
	return 0;
}

size_t function_name_length(const char *symbol)
{
	for (const char *dot = symbol, *end; (dot = strchr(dot, '.')); dot = end + (end == dot)) {
		end = dot;
		for (size_t length; (length = suffix_length(end));)
			end += length;
		if (!*end)
			return dot - symbol;
	}
	return strlen(symbol);
}

static bool is_part(const char *symbol)
{
	return strstr(symbol, ".part.") && !fnmatch("*.part.[0-9]*", symbol, 0);
}

static u64 function_key(const char *symbol)
{
	return idmap_key((struct bytes){ (const u8 *)symbol, function_name_length(symbol) });
}

/* Of two names for one function, malloc is better than __libc_malloc. */
static bool is_better_name(const char *name, const char *other)
{
	size_t underscores = strspn(name, "_"), others = strspn(other, "_");

	return underscores != others ? underscores < others : strlen(name) < strlen(other);
}

static void drop_aliases(struct probe_sites *sites)
{
	struct idmap by_address = { 0 };

	for (struct probe_site *site = sites->items; site < sites->items + sites->count; site++) {
		struct probe_site *first = idmap_get(&by_address, site->address);

		if (first && !is_better_name(site->name, first->name)) {
			free(TAKE(site->name));
			continue;
		}
		if (first)
			free(TAKE(first->name));
		idmap_put(&by_address, site->address, site);
	}
	idmap_clear(&by_address, NULL);
	probe_sites_compact(sites);
}

struct clone_search {
	struct probe_sites *sites;
	const char *place;
	struct idmap functions; /* by function_key(): 1 + the index of the function's first site */
	struct idmap addresses; /* of the sites */
};

/* Makes the site at @index a copy, if its symbol is a clone's. Call it for the originals first. */
static void file_site(struct clone_search *search, size_t index)
{
	struct probe_site *site = &search->sites->items[index];
	u64 key = function_key(site->name);
	size_t first = (size_t)idmap_get(&search->functions, key);
	char *suffix = site->name + function_name_length(site->name);

	idmap_put(&search->addresses, site->address, search);
	if (!first)
		idmap_put(&search->functions, key, (void *)(index + 1));
	else if (*suffix)
		site->function_offset = search->sites->items[first - 1].offset;
	site->is_copy = *suffix;
	*suffix = '\0';
}

static void consider_clone(const struct binary_symbol *symbol, void *context)
{
	struct clone_search *search = context;
	size_t length = symbol->code ? function_name_length(symbol->name) : 0;

	if (!length || !symbol->name[length] || idmap_get(&search->addresses, symbol->address))
		return;

	AUTO_FREE char *function = mem_strndup(symbol->name, length);

	if (is_part(function) ||
	    (!idmap_get(&search->functions, function_key(function)) &&
	     (search->sites->by_glob ? fnmatch(search->place, function, 0)
				     : !search_name_fits(search->place, function))))
		return;

	struct probe_site *site =
		probe_sites_add(search->sites, mem_strdup(symbol->name), symbol->address);

	if (site) {
		site->is_called = true;
		file_site(search, search->sites->count - 1);
	}
}

static struct error *add_clones(struct probe_sites *sites, const char *place)
{
	struct clone_search search = { sites, place };

	/* The sites are sorted by name, so a function comes before its clones. */
	for (size_t i = 0; i < sites->count; i++)
		file_site(&search, i);

	struct error *err = binary_symbols(sites->binary, sites->pid, consider_clone, &search);

	idmap_clear(&search.functions, NULL);
	idmap_clear(&search.addresses, NULL);
	return err;
}

/* Whether @place means one instruction, or one piece of a function, and not the whole function. */
static bool is_one_place(const char *place)
{
	const char *plus = strrchr(place, '+');

	return number_parse(plus ? plus + 1 : place, &(u64){ 0 }) || symbol_is_fragment(place) ||
	       is_part(place) || place[function_name_length(place)];
}

struct error *function_copies_add(struct probe_sites *sites, const char *place,
				  struct warnings *warnings)
{
	AUTO_ERROR struct error *missing = probe_add_functions(sites, place);

	drop_aliases(sites);
	if (is_one_place(place) || (missing && missing->code != ENOENT))
		return TAKE(missing);

	/* A part demangles to its function's name. */
	for (size_t i = 0; i < sites->count && !sites->by_glob; i++)
		if (is_part(sites->items[i].name))
			free(TAKE(sites->items[i].name));
	probe_sites_compact(sites);

	struct error *err = add_clones(sites, place) ?: inlined_add_sites(sites, place, warnings);

	if (err || sites->count || missing)
		return err || sites->count ? err : TAKE(missing);
	return error_hint(search_failed(error_new(ERROR_REQUEST,
						  "the start of %s is inlined in every caller, and "
						  "%s has no DWARF that says where",
						  place, sites->path)),
			  "build it with -g, or install its debug symbols");
}
