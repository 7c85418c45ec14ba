/*
 * A probe's scope is the place that is probed, which decides what its arguments can name. Parsing
 * an argument in a scope gives a struct probe_value.
 */
#pragma once

#include "lib/probe/probe.h"
#include "lib/probe/signature.h"
#include "lib/probe/site.h"

/* More than any kernel takes for one argument. */
#define FETCH_MAX 256

/* Where a value is, and what is known of its type. */
struct probe_value {
	char text[FETCH_MAX]; /* in the kernel's notation; for one in memory, its base address */
	bool in_memory, in_user_memory;
	s64 offset;	     /* added to the base address */
	bool is_reference;   /* written as +8(...) or @..., so a string starts at this address */
	const char *missing; /* if it cannot be fetched, why: "is optimised out" */

	u64 type; /* in the scope's prototype; 0 if it is not known */
	u32 bit_offset, bit_size;

	/* For a part of a parameter or result that is not in memory as a whole; otherwise null. */
	const struct location *location;
	u64 start; /* of the value in ->location, in bytes */

	/* A USDT operand has no ->type, only a size and these flags. */
	u32 size;
	bool is_signed, is_float;
};

struct probe_scope {
	const char *function;	       /* its name, for BTF and for messages */
	const char *module;	       /* of a kernel function, if the user named one */
	struct probe_sites *file;      /* null in the kernel */
	const struct probe_site *site; /* null in the kernel */
	bool on_return, at_entry;
	const struct convention *convention; /* null if it is not known */

	struct signature
		signature; /* read when it is first needed, and freed by probe_args_add() */
	struct warnings *warnings;
};
