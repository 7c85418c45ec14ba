/*
 * Rules for Go functions, from the runtime's own table. Go's DWARF has the same sizes of frames,
 * but may be stripped, and does not say which functions end a stack or switch to another.
 */
#pragma once

#include "lib/elf/go_table.h"
#include "lib/unwind/frame_rules.h"

/* The rules at @address in @function, or null if its caller cannot be found. Free the result. */
struct frame_rules *go_rules(const struct go_table *table, const struct go_function *function,
			     u16 machine, u64 address);
