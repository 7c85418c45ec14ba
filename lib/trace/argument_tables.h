/* The flags and constants that system calls and the signal tracepoints take as arguments. */
#pragma once

#include "lib/base/types.h"

enum argument_form {
	ARGUMENT_NAMES, /* from ->choices and ->flags */
	ARGUMENT_OPEN_FLAGS,
	ARGUMENT_MODE, /* in octal, after the file's type from ->choices */
};

/* Each string is a list of words with spaces between them. */
struct argument_table {
	/*
	 * "mmap:2" is the third argument of mmap. "fcntl:2,1=4" is the third of fcntl when the
	 * second is 4, and "open:2,1&0x40" the third of open when the second has one of those bits.
	 */
	const char *uses;
	enum argument_form form;
	const char *choices; /* NAME=VALUE: the argument is one of them */
	u32 choice_mask;     /* if there are ->flags or a mode too, the bits that hold the choice */
	const char *flags;   /* NAME=BITS, which may be combined. NAME=0 is for no bits */
};

/* The last table's ->uses is null. */
extern const struct argument_table argument_tables[];
