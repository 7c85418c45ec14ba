/* The refusal of a name that this machine lacks, with the nearest one that it has. */
#pragma once

#include "lib/event/event_name.h"

/* The error for a word that names no event, with code ENOENT. */
struct error *unknown_name_error(const char *name, const struct name_sources *sources);
