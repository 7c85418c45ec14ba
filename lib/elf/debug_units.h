/* The inside of a struct debug_info, for the files that read it with libdw. */
#pragma once

#include <elfutils/libdw.h>

#include "lib/base/idmap.h"
#include "lib/elf/debug_info.h"

/* No compiler nests scopes, types or namespaces deeper, but a damaged file may loop. */
#define DEBUG_NESTING_MAX 200

/* Entries by the addresses that they cover. */
struct debug_index {
	struct debug_span *spans;
	size_t count;
	u64 dropped_end; /* how far the code that the linker dropped seems to reach, from 0 */
};

struct debug_info {
	const struct binary *binary;
	struct binary *debug_file; /* null if the binary has its own DWARF */
	Dwarf *dwarf;

	bool indexed;
	struct debug_index units;
	struct idmap functions; /* an index for each unit that has been searched */
};

/* The compilation unit that covers @address. */
bool debug_unit_at(struct debug_info *info, u64 address, Dwarf_Die *unit);

/* The function of @unit that has code at @address; never an inlined one. */
bool debug_function_at(struct debug_info *info, Dwarf_Die *unit, u64 address, Dwarf_Die *function);

/*
 * After debug_function_at(): whether the lines of a function that the linker dropped cover @address
 * too. libdw mixes their rows with the real ones.
 */
bool debug_lines_overlap(const struct debug_info *info, const Dwarf_Die *unit, u64 address);

/* A number that @entry has, or inherits from its abstract form or its declaration. */
bool debug_number(Dwarf_Die *entry, unsigned int name, Dwarf_Word *value);
