/* The names of system calls, by the architecture that made them. */
#pragma once

#include "lib/abi/arch.h"
#include "lib/base/mem.h"

/*
 * Fills the empty @names by call number, with "" in the gaps. Only x86_64, aarch64 and riscv64 have
 * names.
 */
void syscall_names_load(const struct arch *arch, struct strings *names);

/* As syscall_names_load(), for 32-bit tasks. Outside x86, only calls since Linux 5.1 have names. */
void syscall_names_load_compat(const struct arch *arch, struct strings *names);
