/*
 * A function's name means every copy of the function: the one with the name as its symbol, the
 * clones that a compiler has made for some callers (f.isra.0, f.constprop.0), and the inlined ones.
 * Each call runs the start of exactly one copy. f.part.0 is no copy: it is the rest of a function
 * whose start has run already.
 */
#pragma once

#include "lib/probe/site.h"

/* The length of @symbol without the suffixes that mark a clone. */
size_t function_name_length(const char *symbol);

/*
 * Like probe_add_functions(), but with a site for each copy, and one site for an address that has
 * several names. A copy's site has its function's name.
 */
struct error *function_copies_add(struct probe_sites *sites, const char *place,
				  struct warnings *warnings);
