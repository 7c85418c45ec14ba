/* Calling conventions: where a function finds its arguments, and where it leaves its result. */
#pragma once

#include "lib/probe/location.h"
#include "lib/trace/prototype.h"

/* How one language passes arguments on one architecture. Registers go by their DWARF numbers. */
struct convention {
	unsigned int machine; /* EM_* */
	bool is_go;
	const u8 *arguments;
	unsigned int argument_count, float_count;
	u8 results[2];
	u8 sp;
	u8 return_address_size; /* how much a call pushes on the stack */
	u8 first_slot;		/* how far above the stack pointer the other arguments start */

	/* The kernel's names for the integer registers. */
	const char *const *register_names;
	unsigned int register_count;
};

/* @machine is EM_*, or 0 for the running kernel's. Null if the machine's convention is not known.
 */
const struct convention *convention_find(unsigned int machine, bool is_go);

/* Where the integer argument with @index is, counted from 0. */
struct origin convention_argument(const struct convention *convention, u64 index);

/* The memory @offset bytes into the arguments on the stack. */
struct origin convention_stack(const struct convention *convention, u64 offset);

/* The position of @reg among the registers for integer arguments, or -1. */
int convention_rank(const struct convention *convention, u8 reg);
