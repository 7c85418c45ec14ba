/* Enum constants that the kernel has left as names in a "print fmt". */
#pragma once

#include "lib/trace/format.h"

/*
 * Puts their values from BTF in their place, so that --names can use the tables
 * they are in. @format must be the running kernel's. BTF is read only if there
 * is such a name, and without it the format stays as it is.
 */
void constants_resolve(struct trace_format *format);
