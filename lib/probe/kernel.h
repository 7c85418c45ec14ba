/* Kernel functions by name. Reading kallsyms is slow, so it is done only when a name needs it. */
#pragma once

#include "lib/base/error.h"

struct kernel_function {
	u64 address;	     /* 0 if kallsyms hides addresses */
	char *name, *module; /* the module is "" for the kernel */
	bool is_unique;	     /* set by probe_kernel_match(): no other function has the name */
};

struct kernel_functions {
	const char *name; /* that was searched for */
	struct kernel_function *items;
	size_t count;
};

/*
 * Finds the functions that @pattern, a name or a glob, means in @module, or anywhere if that is
 * null. A name means the function's clones too (function_copies.h). Each address comes once.
 */
void probe_kernel_match(const char *module, const char *pattern, struct kernel_functions *found);
void kernel_functions_free(struct kernel_functions *functions);

/* The address of @function in @module, or 0 if kallsyms hides addresses. */
struct error *probe_kernel_address(const char *module, const char *function, u64 *address);

/* How many functions have exactly this name. */
size_t probe_kernel_count(const char *function);

/* The module that has @function, or null. The caller frees it. */
char *probe_kernel_module(const char *function);

/* Whether kallsyms can be read, and has no function or variable called @symbol. */
bool probe_kernel_lacks(const char *symbol);

/* Whether the running kernel is older than @release, such as "6.1". */
bool probe_kernel_is_before(const char *release);

/* Whether the running kernel is known to keep a uprobe's strings within their buffer. */
bool probe_kernel_bounds_strings(void);

/* Sets the hint of @err if kallsyms lists @function only with a suffix, or more than once. */
struct error *probe_hint_kernel_function(struct error *err, const char *function);
