/* What depends on the architecture that wrote a record, which need not be this one. */
#pragma once

#include "lib/base/types.h"

struct arch {
	const char *name;	 /* as uname -m prints it */
	unsigned int long_size;	 /* in bytes */
	const char *const *regs; /* by perf's register number; may have gaps */
	unsigned int reg_count;
	u64 argument_regs;	     /* what a probe on a function's entry samples by default */
	u64 return_regs;	     /* and one on its return */
	u64 general_regs;	     /* all that may hold a value */
	u64 stack_reg;		     /* 0 where --pair does not go by it */
	unsigned int pushed_by_call; /* the bytes that a return takes off the stack */
};

const struct arch *arch_host(void);

/* By the name from uname -m. An unknown one has no register names and an 8-byte long. */
const struct arch *arch_find(const char *machine);

/* Null for a register that has no name here. */
const char *arch_reg_name(const struct arch *arch, unsigned int number);

/* The name that arch_reg_name() has for a register with two, such as "x30"; otherwise @name. */
const char *arch_reg_usual_name(const struct arch *arch, const char *name);
