/*
 * Rules for arm64 code that has no tables, as its vdso has none. Whatever the
 * function still does on the way from an instruction to a return gives them:
 * how far it raises the stack pointer, and which registers it loads from there.
 */
#pragma once

#include "lib/elf/binary.h"
#include "lib/unwind/frame_rules.h"

/* The rules for the instruction at @address, or null if no return is reached. The caller frees
 * them. */
struct frame_rules *arm64_rules_from_return(const struct binary *binary, u64 address);
