/*
 * The variants of a matrix mostly draw the same warnings. On stderr each is told once, with the
 * first variant that drew it. The lines of --meta and of explain still have them all.
 */
#pragma once

#include "options.h"

/* Zeroed, it has seen none. */
struct variant_warnings {
	json_t *told; /* a set of texts */
	size_t repeats;
};

/* Whether @warning is to go to stderr. If so, and the run is a variant, it now names that. */
bool variant_warning_admit(const struct options *options, struct error *warning);
