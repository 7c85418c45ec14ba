/* Enum constants that the kernel has left as names in a "print fmt". */
#pragma once

#include "lib/trace/format.h"

/*
 * Replaces each enum constant in the "print fmt" of @format with its value from BTF, so that
 * --names can use the tables that contain them. @format must be the running kernel's. BTF is read
 * only if there is such a constant. Without BTF, @format is unchanged.
 */
void constants_resolve(struct trace_format *format);
