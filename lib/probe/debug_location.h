/*
 * A parameter's DW_AT_location, as a struct location that holds at the probed instruction. Only a
 * build with libdw may include this header.
 */
#pragma once

#include "lib/elf/debug_units.h"
#include "lib/probe/convention.h"
#include "lib/probe/site.h"

/* The probed instruction, and what is known of the code around it. */
struct debug_place {
	struct debug_info *info;
	const struct convention *convention;
	Dwarf_Die function; /* that has the instruction; never an inlined one */
	u64 address;
	bool is_inlined;       /* ->address starts an inlined copy, and not ->function */
	struct call_mark mark; /* of that copy */
	bool is_llvm, is_optimised;
};

/* Adds to @location what DWARF says of @parameter, whose type has @shape. */
void debug_location_read(const struct debug_place *place, Dwarf_Die *parameter,
			 struct type_shape shape, struct location *location);
