/* The steps that block. A signal from an event cuts none of them short. */
#pragma once

#include "lib/script/runner.h"

/* After the last step: drains the rings while the command runs, until the runner is stopped. */
_Noreturn void runner_linger(struct runner *r);
