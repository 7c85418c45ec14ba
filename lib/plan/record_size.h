/* How large an event's records can be, which tells when a ring was too full to take one. */
#pragma once

#include "lib/plan/plan.h"

/* Enough for a sample's fixed-size fields or a short sideband record, and a LOST before it. */
#define RECORD_FIXED_SIZE_MAX 512

/*
 * The most room that a record of @p can need, leaving out the paths and strings in it.
 * @max_stack is the machine's limit on the depth of a callchain.
 */
u64 plan_largest_record(const struct planned *p, u64 max_stack);
