/*
 * The running kernel's types, from its BTF. The BTF is read on first use, and kept for the life of
 * the process.
 */
#pragma once

#include "lib/trace/prototype.h"

/*
 * The prototype of @function, which is in @module or, if that is null, in the
 * kernel itself. One that BTF does not list is ERROR_REQUEST with code ENOENT.
 */
struct error *kernel_types_prototype(const char *module, const char *function,
				     struct prototype *prototype);

/*
 * The value of the enum constant @name, in the kernel or else in @module, which
 * need not exist. False if there is none, or if several enums disagree on it.
 */
bool kernel_types_constant(const char *module, const char *name, s64 *value);

/* Whether the kernel's struct @structure has @member. False without BTF. */
bool kernel_types_has_member(const char *structure, const char *member);
