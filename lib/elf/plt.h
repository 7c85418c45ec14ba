/*
 * PLT stubs, through which a file calls other libraries. No symbol table lists them, but each stub
 * jumps through a GOT slot, and the slot's relocation names the function.
 */
#pragma once

#include "lib/elf/binary.h"

/* Visits the PLT stubs of an x86-64 file, each as NAME@plt. */
void binary_stubs(const struct binary *binary, binary_symbol_visitor *visit, void *context);
