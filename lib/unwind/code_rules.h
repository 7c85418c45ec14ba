/*
 * Unwind rules from the instructions themselves, for code that no table covers: PLT stubs from some
 * linkers, the loader's entry point, arm64's vdso, and functions built without tables. The frame
 * pointer is followed only in a function that is seen to set one up. In any other function it
 * belongs to an outer caller, and following it would silently skip frames.
 */
#pragma once

#include "lib/elf/binary.h"
#include "lib/unwind/frame_rules.h"

/* A place in code that has no tables. */
struct code_place {
	u64 address;
	bool returned_to;     /* ->address is a return address */
	const char *function; /* the symbol that covers it, or null */
	u64 function_start, function_size;
};

/* The rules that the instructions themselves prove, or null. The caller frees them. */
struct frame_rules *code_rules(const struct binary *binary, const struct code_place *place);
