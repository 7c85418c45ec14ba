/*
 * A mem:SYMBOL breakpoint watches an address, and an exec gives the variable another address or
 * none. The breakpoint ends there, so the run says when an exec may hide accesses to the variable.
 */
#pragma once

#include "lib/live/engine.h"

/*
 * Looks in @pass for an exec by a watched process itself, or of the watched program by a child.
 * Returns true if it has found one, and has warned.
 */
bool execs_warn(const struct engine *engine, const struct pass *pass);
