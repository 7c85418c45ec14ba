/* What a run knows before its first record: its sources, and what attached tasks already have. */
#pragma once

#include "lib/live/session.h"
#include "lib/stream/queue.h"

/* Adds a source for each of the plan's events, in the plan's order. */
void gather_sources(const struct session *s, struct catalog *catalog);

/* For the events of @role: COMM and MMAP records of what tasks already have, stamped @time. */
void gather_existing(const struct session *s, const struct catalog *catalog, enum event_role role,
		     u64 time, struct pass *pass);
