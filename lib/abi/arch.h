/* What depends on the architecture that wrote a record, which need not be this one. */
#pragma once

#include "lib/base/types.h"

struct arch {
	const char *name;	 /* as uname -m prints it */
	unsigned int long_size;	 /* in bytes */
	const char *const *regs; /* by perf's register number; may have gaps */
	unsigned int reg_count;
	u64 argument_regs;	     /* what a probe on a function's entry samples by default */
	u64 return_regs;	     /* what a probe on a function's return samples */
	u64 general_regs;	     /* the registers that unwinding needs */
	u64 stack_reg;		     /* the stack pointer's bit, or 0 if --pair cannot use it */
	unsigned int pushed_by_call; /* the bytes that a return takes off the stack */
};

const struct arch *arch_host(void);

/* By the name from uname -m. An unknown one has no register names and an 8-byte long. */
const struct arch *arch_find(const char *machine);

/* Null for a register that has no name here. */
const char *arch_reg_name(const struct arch *arch, unsigned int number);

/* Turns an alias such as "x30" into the name that arch_reg_name() gives ("lr"); else @name. */
const char *arch_reg_usual_name(const struct arch *arch, const char *name);
