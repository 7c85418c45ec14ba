/*
 * What perf2json adds to an attr. An addition never overrides a key that was
 * written, and never makes a valid attr invalid; where one is skipped, the
 * plan meets the need another way.
 */
#pragma once

#include "lib/plan/plan.h"

/* Chooses the plan's clock, adds to every attr, and decides when each event starts. */
struct error *additions_apply(struct plan *plan, const struct plan_options *options);
