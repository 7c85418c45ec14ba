/*
 * Unwind rules for arm64 code that has no tables, such as the vdso. They are found by following the
 * code from an instruction to a return, noting how far it raises the stack pointer and which
 * registers it loads from the stack.
 */
#pragma once

#include "lib/elf/binary.h"
#include "lib/unwind/frame_rules.h"

/* The rules for the instruction at @address, or null if no return is reached. The caller frees
 * them. */
struct frame_rules *arm64_rules_from_return(const struct binary *binary, u64 address);
