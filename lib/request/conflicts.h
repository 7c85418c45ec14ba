/* Options that contradict each other. Those that concern a format are in formats.c. */
#pragma once

#include "options.h"

/* For a command line that boots no guest: refuses any option for one, with @hint. */
struct error *conflicts_without_guest(const struct options *options, const char *hint);

/* The conflicts that are refused only if a flag causes them, so that a stored request opens. */
struct error *conflicts_find_flags(const struct options *options);

/* Between the settled options, whether a flag or a request's key has set them. */
struct error *conflicts_find(const struct options *options);
