/*
 * A prototype's types (lib/trace/prototype.h), read from DWARF. A type's number is the address in
 * memory of its DWARF entry. Only a build with libdw may include this header.
 */
#pragma once

#include "lib/elf/debug_units.h"
#include "lib/trace/prototype.h"

/* The number of the type that @entry has, or 0 for void. */
u64 debug_type_of(Dwarf_Die *entry);

/* Whether @entry comes from a C or C++ source. */
bool debug_is_c_or_cxx(Dwarf_Die *entry);

/* Makes @prototype read its types from @info, which must outlast it. */
void debug_types_attach(struct prototype *prototype, struct debug_info *info);
