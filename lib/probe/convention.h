/* Calling conventions: where a function finds its arguments, and where it leaves its result. */
#pragma once

#include "lib/probe/scope.h"

/* How an architecture passes arguments, with registers named as a definition names them. */
struct convention {
	unsigned int machine; /* EM_* */
	const char *const *arguments;
	unsigned int argument_count;
	const char *result;
	unsigned int first_slot; /* how far above the stack pointer the other arguments start */
};

/* @machine is EM_*, or 0 for the running kernel's. Null if the machine's convention is not known.
 */
const struct convention *convention_find(unsigned int machine, bool is_go);

/* The integer argument with @index, counted from 0. */
struct probe_value convention_argument(const struct convention *convention, u64 index);

/* The parameter with @index, and the result. The scope's prototype must have been loaded. */
struct probe_value convention_parameter(const struct probe_scope *scope, size_t index);
struct probe_value convention_result(const struct probe_scope *scope);
