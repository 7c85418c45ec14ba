/* Kernel functions by name. Reading kallsyms is slow, so it is done only when a name needs it. */
#pragma once

#include "lib/base/error.h"

/* The address of @function in @module, or 0 if kallsyms hides addresses. */
struct error *probe_kernel_address(const char *module, const char *function, u64 *address);

/* How many functions have exactly this name. */
size_t probe_kernel_count(const char *function);

/* The module that has @function, or null. The caller frees it. */
char *probe_kernel_module(const char *function);

/* Whether kallsyms can be read, and has no function or variable called @symbol. */
bool probe_kernel_lacks(const char *symbol);

/* Sets the hint of @err if kallsyms lists @function only with a suffix, or more than once. */
struct error *probe_hint_kernel_function(struct error *err, const char *function);
