/* Warnings for a script that will not do what it seems to, or not the same thing every time. */
#pragma once

#include "lib/live/session.h"
#include "lib/request/steps.h"

/* Adds the warnings to the session, which must have its plan. */
void script_lint(struct session *s, const struct script *script);
