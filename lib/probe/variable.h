/* Where in memory a variable or function lies, for a breakpoint that names it. */
#pragma once

#include "lib/base/error.h"

/* The address and size of @symbol in the program at @path, as linked. */
struct error *probe_find_linked(const char *path, const char *symbol, u64 *address, u64 *size);

/*
 * The address and size of @symbol in the running process @pid. The program is searched first, then
 * its libraries.
 */
struct error *probe_find_loaded(int pid, const char *symbol, u64 *address, u64 *size);
