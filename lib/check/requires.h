/* Whether this machine has what a check requires. */
#pragma once

#include "lib/check/check.h"
#include "lib/check/programs.h"

/*
 * The first requirement that is unmet, as a reason to skip, or null. The caller
 * frees it. @known is an object that caches, between checks, which events open.
 * An event's name that is not understood also adds a warning, the first time.
 */
char *requires_unmet(const struct check *check, const struct programs *programs, json_t *known,
		     struct warnings *warnings);

/* The ->why of @todo if the todo applies to the running kernel, or else null. */
const char *requires_todo(const struct todo *todo);
