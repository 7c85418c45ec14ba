/* The inlined copies of functions, which only a file's DWARF shows. */
#pragma once

#include "lib/probe/site.h"

/*
 * Adds a site for each inlined copy of a function in @sites. Unless @place is a glob, it also adds
 * the copies of a function of that name that has no symbol. A file without DWARF gives none.
 */
struct error *inlined_add_sites(struct probe_sites *sites, const char *place,
				struct warnings *warnings);
