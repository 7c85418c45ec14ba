#include "lib/elf/lines.h"

#ifndef WITHOUT_LIBDW

#include <dwarf.h>
#include <string.h>

#include "lib/elf/debug_units.h"
#include "lib/elf/demangle.h"

/* Prefixes a relative @file with the unit's directory, unless libdw has already done so. */
static char *full_path(Dwarf_Die *unit, const char *file)
{
	Dwarf_Attribute attribute;
	const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));

	if (!file)
		return NULL;
	if (*file == '/' || !directory || !*directory ||
	    (!strncmp(file, directory, strlen(directory)) && file[strlen(directory)] == '/'))
		return mem_strdup(file);
	return mem_printf("%s/%s", directory, file);
}

static struct source_place place_of_instruction(Dwarf_Die *unit, u64 address)
{
	Dwarf_Line *row = dwarf_getsrc_die(unit, address);
	int line;

	if (!row || dwarf_lineno(row, &line))
		return (struct source_place){ 0 };
	return (struct source_place){ .file = full_path(unit, dwarf_linesrc(row, NULL, NULL)),
				      .line = line };
}

static struct source_place place_of_call(Dwarf_Die *unit, Dwarf_Die *call)
{
	struct source_place place = { 0 };
	Dwarf_Files *files;
	Dwarf_Word number;

	if (debug_number(call, DW_AT_call_file, &number) && !dwarf_getsrcfiles(unit, &files, NULL))
		place.file = full_path(unit, dwarf_filesrc(files, number, NULL, NULL));
	if (debug_number(call, DW_AT_call_line, &number))
		place.line = number;
	return place;
}

/* The linkage name of a C++ or Rust function has its namespace and class too. */
static char *function_name(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	const char *name = dwarf_diename(function);

	if (dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute) ||
	    dwarf_attr_integrate(function, DW_AT_MIPS_linkage_name, &attribute)) {
		const char *mangled = dwarf_formstring(&attribute);
		char *readable = mangled ? symbol_demangle(mangled) : NULL;

		if (readable)
			return readable;
	}
	return name ? mem_strdup(name) : NULL;
}

/* Finds the outermost call inside @scope that was inlined around @address. */
static bool find_call(Dwarf_Die *scope, u64 address, int depth, Dwarf_Die *call)
{
	Dwarf_Die child;

	for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&child, address) > 0) {
			*call = child;
			return true;
		}

		/* A block's ranges may be missing, or may leave out those of the calls in it. */
		if ((tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
		     tag == DW_TAG_catch_block) &&
		    depth < DEBUG_NESTING_MAX && find_call(&child, address, depth + 1, call))
			return true;
	}
	return false;
}

/*
 * Adds the places of @address inside the calls that were inlined into @scope, and then its place in
 * @scope itself.
 */
static void add_places(struct source_places *places, Dwarf_Die *unit, Dwarf_Die *scope, u64 address,
		       int depth)
{
	struct source_place place;
	Dwarf_Die call;

	if (scope && depth < DEBUG_NESTING_MAX && find_call(scope, address, 0, &call)) {
		add_places(places, unit, &call, address, depth + 1);
		place = place_of_call(unit, &call);
	} else {
		place = place_of_instruction(unit, address);
	}
	place.function = depth ? function_name(scope) : NULL;
	*MEM_PUSH(places->items, places->count) = place;
}

struct source_places source_places_at(struct debug_info *info, u64 address)
{
	struct source_places places = { 0 };
	Dwarf_Die unit, function;

	if (!debug_unit_at(info, address, &unit)) {
		*MEM_PUSH(places.items, places.count) = (struct source_place){ 0 };
		return places;
	}
	add_places(&places, &unit,
		   debug_function_at(info, &unit, address, &function) ? &function : NULL, address,
		   0);
	if (debug_lines_overlap(info, &unit, address)) {
		free(TAKE(places.items->file));
		places.items->line = 0;
	}
	return places;
}

void source_places_free(struct source_places *places)
{
	for (size_t i = 0; i < places->count; i++) {
		free(places->items[i].function);
		free(places->items[i].file);
	}
	free(places->items);
	*places = (struct source_places){ 0 };
}

#else

#pragma GCC diagnostic ignored "-Wunused-parameter"

struct source_places source_places_at(struct debug_info *info, u64 address)
{
	return (struct source_places){ 0 };
}

void source_places_free(struct source_places *places)
{
}

#endif
