/* What is wrong with a test of --where. Each error names the column, the cause and the fix. */
#pragma once

#include "lib/where/condition.h"

/* Refuses the first test that suits no event of @run. Call condition_set_pids() first. */
struct error *mistakes_find(struct condition *condition, const struct run_info *run,
			    struct warnings *warnings);
