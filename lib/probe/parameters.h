/* A function's parameters, with their types and locations, from a program's DWARF. */
#pragma once

#include "lib/probe/signature.h"
#include "lib/probe/site.h"

/*
 * Reads the signature of the function, or the inlined copy, that starts at @site. Free the result
 * with signature_free(), before @file is closed.
 */
struct error *parameters_read(struct probe_sites *file, const struct probe_site *site,
			      const struct convention *convention, struct signature *out);
