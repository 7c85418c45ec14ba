/* What test points are called. The caller frees each result. */
#pragma once

#include "lib/check/check.h"
#include "lib/request/matrix.h"

/* The check's title, or else @path, and then the values that tell this variant from the others. */
char *name_variant(const struct variant *variant, const char *path);

/* The expectation's "that", or else its query or its step. */
char *name_expectation(const struct expectation *expect);

/* "3 (read)", for the expectation of a step. */
char *name_step(const struct expectation *expect);
