/* Loading the programs and maps of a script's `bpf` steps, before the runner is forked. */
#pragma once

#include "lib/plan/plan.h"
#include "lib/script/runner.h"

/* Sets ->fd, ->id and ->keys of each bpf step in @setup. Steps that name one object share its maps.
 */
struct error *bpf_load_steps(struct runner_setup *setup, const struct plan *plan);
