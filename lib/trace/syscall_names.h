/* The names of system calls, by the architecture that made them. */
#pragma once

#include "lib/abi/arch.h"
#include "lib/base/mem.h"

/* Fills the empty list @names by number, with "" in the gaps. Some architectures have none. */
void syscall_names_load(const struct arch *arch, struct strings *names);

/* The same for the 32-bit tasks of @arch. Outside x86, only the newer calls have names. */
void syscall_names_load_compat(const struct arch *arch, struct strings *names);
