/*
 * A mem:SYMBOL breakpoint watches one address, and after an exec the variable has another address
 * or none. The breakpoint does not follow the variable, so the run warns when an exec may hide
 * accesses.
 */
#pragma once

#include "lib/live/engine.h"

/*
 * Warns, and returns true, if in @pass a watched process calls exec, or a child execs the watched
 * program.
 */
bool execs_warn(const struct engine *engine, const struct pass *pass);
