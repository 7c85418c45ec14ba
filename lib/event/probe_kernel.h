/* Kernel functions by name. Reading kallsyms is slow, so it is done only when a name needs it. */
#pragma once

#include "lib/base/error.h"

/* The address of @function in @module, or 0 if kallsyms hides addresses. */
struct error *probe_kernel_address(const char *module, const char *function, u64 *address);

/* The module that has @function, or null. The caller frees it. */
char *probe_kernel_module(const char *function);

/* Sets the hint of @err if kallsyms lists @function only with a suffix, or more than once. */
struct error *probe_hint_kernel_function(struct error *err, const char *function);
