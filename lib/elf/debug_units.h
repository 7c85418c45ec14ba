/*
 * The part of debug_info.c's interface that has libdw's types in it. It is separate from
 * debug_info.h, which a build without libdw also includes.
 */
#pragma once

#include <elfutils/libdw.h>

#include "lib/base/idmap.h"
#include "lib/elf/debug_info.h"

/* No compiler nests scopes, types or namespaces deeper, but a damaged file may loop. */
#define DEBUG_NESTING_MAX 200

/* DWARF entries, sorted by the addresses that they cover. */
struct debug_index {
	struct debug_span *spans;
	size_t count;
	u64 dropped_end; /* code that the linker discarded appears to lie from 0 to here */
};

struct debug_info {
	const struct binary *binary;
	struct binary *debug_file; /* null if the binary has its own DWARF */
	Dwarf *dwarf;

	bool indexed, lacks_split_unit;
	struct debug_index units;
	struct idmap functions; /* an index for each unit that has been searched */
};

/* The compilation unit that covers @address. */
bool debug_unit_at(struct debug_info *info, u64 address, Dwarf_Die *unit);

/* The function of @unit that has code at @address; never an inlined one. */
bool debug_function_at(struct debug_info *info, Dwarf_Die *unit, u64 address, Dwarf_Die *function);

/*
 * Whether the line table of a function that the linker discarded also covers @address. libdw mixes
 * its rows with the real ones, so the line cannot be trusted. Call debug_function_at() for @unit
 * first.
 */
bool debug_lines_overlap(const struct debug_info *info, const Dwarf_Die *unit, u64 address);

/* Reads the numeric attribute @name of @entry, or of its abstract origin or declaration. */
bool debug_number(Dwarf_Die *entry, unsigned int name, Dwarf_Word *value);
