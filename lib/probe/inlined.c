#include "lib/probe/inlined.h"

#ifndef WITHOUT_LIBDW

#include <dwarf.h>
#include <string.h>

#include "lib/elf/debug_units.h"
#include "lib/elf/search.h"
#include "lib/probe/inlined_start.h"
#include "lib/probe/probe.h"

/* The kernel takes quadratic time to define probes. */
#define INLINED_MAX 20000

/* The values in the maps below are 1 + the index of a function's first site, or one of these. */
#define NOT_WANTED SIZE_MAX
#define HAS_NO_SITE (SIZE_MAX - 1) /* the name fits, and no copy has been found yet */

struct inlined_search {
	struct probe_sites *sites;
	const char *place;
	struct idmap by_name;	/* by the hash of the function's symbol */
	struct idmap by_origin; /* by the address of the function's abstract DWARF entry */
	size_t count;

	/* Of the unit that is being searched. */
	struct inlined_copies copies;
	bool types_have_code; /* a structure may hold functions, as it cannot in C */

	/* The functions around the scope that is being searched, from the outermost. */
	Dwarf_Die functions[DEBUG_NESTING_MAX + 1];
	size_t function_count, host_index;
};

static u64 name_key(const char *name)
{
	return idmap_key((struct bytes){ (const u8 *)name, strlen(name) });
}

static Dwarf_Die origin_of(Dwarf_Die entry)
{
	Dwarf_Attribute attribute;

	for (int i = 0; i < DEBUG_NESTING_MAX; i++)
		if (!dwarf_formref_die(dwarf_attr(&entry, DW_AT_abstract_origin, &attribute),
				       &entry))
			break;
	return entry;
}

/* The symbol that a compiled copy of @origin would have, or null if DWARF does not say. */
static const char *symbol_of(Dwarf_Die *origin)
{
	Dwarf_Attribute attribute;
	const char *name = dwarf_formstring(
		dwarf_attr_integrate(origin, DW_AT_linkage_name, &attribute)
			?: dwarf_attr_integrate(origin, DW_AT_MIPS_linkage_name, &attribute));

	/* An artificial function is a wrapper, such as _FORTIFY_SOURCE's, that calls the real one.
	 */
	if (dwarf_hasattr(origin, DW_AT_specification))
		return name;
	return dwarf_hasattr(origin, DW_AT_artificial) ? NULL : name ?: dwarf_diename(origin);
}

/* Demangling is slow, so the plain name, without its template arguments, is compared first. */
static bool is_named(const struct inlined_search *search, Dwarf_Die *origin, const char *symbol)
{
	const char *plain = dwarf_diename(origin) ?: "";

	return !strcmp(search->place, symbol) ||
	       (memmem(search->place, strlen(search->place), plain, strcspn(plain, "<")) &&
		search_name_fits(search->place, symbol));
}

static size_t look_up(struct inlined_search *search, Dwarf_Die *origin)
{
	size_t found = (size_t)idmap_get(&search->by_origin, (uintptr_t)origin->addr);

	if (found)
		return found;

	const char *symbol = symbol_of(origin);

	found = symbol ? (size_t)idmap_get(&search->by_name, name_key(symbol)) : 0;
	if (!found && symbol && !search->sites->by_glob && is_named(search, origin, symbol))
		return HAS_NO_SITE;
	found = found ?: NOT_WANTED;
	idmap_put(&search->by_origin, (uintptr_t)origin->addr, (void *)found);
	return found;
}

/*
 * gcc may split a function in two, and inline the second part back. DWARF then shows a call of the
 * function from the very place where the function is declared.
 */
static bool is_second_part(Dwarf_Die *copy, Dwarf_Die *origin)
{
	Dwarf_Word line, column, declared_line, declared_column;

	return debug_number(copy, DW_AT_call_line, &line) &&
	       debug_number(copy, DW_AT_call_column, &column) &&
	       debug_number(origin, DW_AT_decl_line, &declared_line) &&
	       debug_number(origin, DW_AT_decl_column, &declared_column) && line == declared_line &&
	       column == declared_column;
}

/* The address at which @entry starts, or 0. Code that the linker discarded starts at 0 or 1. */
static u64 start_of(Dwarf_Die *entry)
{
	Dwarf_Addr base, start, end;

	if (dwarf_entrypc(entry, &start) && dwarf_ranges(entry, 0, &base, &start, &end) <= 0)
		return 0;
	return start > 1 ? start : 0;
}

static void add_start(const struct inlined_copy *copy, u64 address, struct call_mark mark,
		      const char *doubt, void *context)
{
	struct inlined_search *search = context;
	struct probe_sites *sites = search->sites;
	Dwarf_Die entry = copy->entry, origin = copy->origin;
	size_t first = look_up(search, &origin);
	const char *name = first == HAS_NO_SITE ? symbol_of(&origin) : sites->items[first - 1].name;
	struct probe_site *site = probe_sites_add(sites, mem_strdup(name), address);

	if (!site)
		return;
	site->is_copy = site->is_inlined = true;
	site->die_offset = dwarf_dieoffset(&entry);
	site->mark = mark;
	site->doubt = doubt;
	if (first == HAS_NO_SITE)
		idmap_put(&search->by_name, name_key(site->name), (void *)sites->count);
	else
		site->function_offset = sites->items[first - 1].function_offset;
}

static bool is_in_second_part(struct inlined_search *search)
{
	for (size_t i = search->host_index + 1; i < search->function_count; i++) {
		Dwarf_Die origin = origin_of(search->functions[i]);

		if (is_second_part(&search->functions[i], &origin))
			return true;
	}
	return false;
}

static void note_copy(struct inlined_search *search, Dwarf_Die *entry, u64 host)
{
	Dwarf_Die origin = origin_of(*entry);
	u64 start = look_up(search, &origin) == NOT_WANTED ? 0 : start_of(entry);
	size_t depth = search->function_count - search->host_index;

	if (start && ++search->count <= INLINED_MAX)
		*MEM_PUSH(search->copies.items, search->copies.count) =
			(struct inlined_copy){ *entry,
					       origin,
					       start,
					       host,
					       .is_call = !is_second_part(entry, &origin),
					       mem_dup(search->functions + search->host_index,
						       depth * sizeof(*entry)),
					       depth,
					       is_in_second_part(search) };
}

/* @host is the start of the function that @scope is in, or 0 if that function has no code. */
static void search_scope(struct inlined_search *search, Dwarf_Die *scope, u64 host, int depth)
{
	const size_t function_count = search->function_count, host_index = search->host_index;
	Dwarf_Die child;

	if (dwarf_tag(scope) == DW_TAG_subprogram)
		search->host_index = function_count;
	if (dwarf_tag(scope) == DW_TAG_subprogram || dwarf_tag(scope) == DW_TAG_inlined_subroutine)
		search->functions[search->function_count++] = *scope;
	for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_inlined_subroutine && host)
			note_copy(search, &child, host);
		if (depth < DEBUG_NESTING_MAX && dwarf_haschildren(&child) > 0 &&
		    tag != DW_TAG_enumeration_type && tag != DW_TAG_subroutine_type &&
		    (search->types_have_code ||
		     (tag != DW_TAG_structure_type && tag != DW_TAG_union_type)))
			search_scope(search, &child,
				     tag == DW_TAG_subprogram ? start_of(&child) : host, depth + 1);
	}
	search->function_count = function_count;
	search->host_index = host_index;
}

/* @entries is @unit itself, or its part in a .dwo file. */
static void search_unit(struct inlined_search *search, Dwarf_Die *unit, Dwarf_Die *entries)
{
	int language = dwarf_srclang(entries);

	search->types_have_code = language != DW_LANG_C99 && language != DW_LANG_C11;
	search->copies.count = 0;
	search_scope(search, entries, 0, 0);
	if (search->copies.count)
		inlined_starts_find(probe_sites_code(search->sites), unit, &search->copies,
				    add_start, search);
	for (size_t i = 0; i < search->copies.count; i++)
		free(search->copies.items[i].callers);
}

/* A symbol may be an alias, or the mangled name of a static function, that DWARF does not have. */
static void note_function(struct inlined_search *search, struct debug_info *info, size_t index)
{
	const struct probe_site *site = &search->sites->items[index];
	void *value = (void *)(index + 1);
	Dwarf_Die unit, function;

	if (!site->is_called || strstr(site->name, ".part."))
		return;
	if (!idmap_get(&search->by_name, name_key(site->name)))
		idmap_put(&search->by_name, name_key(site->name), value);
	if (debug_unit_at(info, site->address, &unit) &&
	    debug_function_at(info, &unit, site->address, &function))
		idmap_put(&search->by_origin, (uintptr_t)origin_of(function).addr, value);
}

struct error *inlined_add_sites(struct probe_sites *sites, const char *place,
				struct warnings *warnings)
{
	struct inlined_search search = { sites, place };
	struct debug_info *info = NULL;
	struct error *err = debug_info_open(sites->binary, sites->pid, "info", &info);
	Dwarf_Die unit, split;
	u8 type;

	if (err)
		probe_warn(warnings, error_context(err, "inlined calls of %s are missed", place));
	if (!info)
		return NULL;
	for (size_t i = 0; i < sites->count; i++)
		note_function(&search, info, i);
	for (Dwarf_CU *cu = NULL;
	     !dwarf_get_units(info->dwarf, cu, &cu, NULL, &type, &unit, &split);)
		search_unit(&search, &unit, type == DW_UT_skeleton && split.addr ? &split : &unit);
	free(search.copies.items);
	idmap_clear(&search.by_name, NULL);
	idmap_clear(&search.by_origin, NULL);
	debug_info_close(info);
	if (search.count <= INLINED_MAX)
		return NULL;
	return error_hint(error_new(ERROR_REQUEST,
				    "%s is inlined in %zu places, and the limit is %d", place,
				    search.count, INLINED_MAX),
			  "probe fewer functions, or one copy by its file offset");
}

#else

#include "lib/elf/debug_info.h"
#include "lib/probe/probe.h"

struct error *inlined_add_sites(struct probe_sites *sites, const char *place,
				struct warnings *warnings)
{
	if (binary_has_section(sites->binary, ".debug_info"))
		probe_warn(warnings, error_context(libdw_require("reading DWARF"),
						   "inlined calls of %s are missed", place));
	return NULL;
}

#endif
