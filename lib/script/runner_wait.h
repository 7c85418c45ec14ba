/* The steps that block. If an event's signal interrupts one, it goes on waiting. */
#pragma once

#include "lib/script/runner.h"

/* After the last step: drains the rings while the command runs, until the runner is stopped. */
_Noreturn void runner_linger(struct runner *r);
