/*
 * The variants of a matrix mostly raise the same warnings. stderr gets each warning once, naming
 * the first variant that raised it. The JSON of --meta and of explain still has every warning.
 */
#pragma once

#include "options.h"

/* The warnings printed so far. A zeroed struct is empty. */
struct variant_warnings {
	json_t *told; /* a set of texts */
	size_t repeats;
};

/* Whether to print @warning on stderr. If so, the run's variant is added to its message. */
bool variant_warning_admit(const struct options *options, struct error *warning);
