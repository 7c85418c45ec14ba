/* A function's parameters and their types, from a program's DWARF. */
#pragma once

#include "lib/elf/binary.h"
#include "lib/trace/prototype.h"

/*
 * Reads the prototype of the function whose first instruction is at the
 * link-time @address. @pid is as for binary_symbols(). Free the result with
 * prototype_free(), before @binary is closed.
 */
struct error *parameters_read(const struct binary *binary, int pid, u64 address,
			      struct prototype *out);
