/* Explains a fault in a filter's syntax. Most are the habits of some other language. */
#pragma once

#include "lib/filter/filter.h"

/* @filter must have a ->fault. */
struct error *filter_explain_syntax(const struct filter *filter);
