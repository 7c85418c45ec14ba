/* What the members of a group must agree on. An event outside any group is a group of one. */
#pragma once

#include "lib/event/complete.h"

/* Settles `inherit` and the CPUs of each group of @events, once they are all complete. */
struct error *group_settle_all(const struct events *events, const struct completion *completion,
			       struct warnings *warnings);
