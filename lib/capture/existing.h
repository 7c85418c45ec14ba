/* The kernel reports only changes, so a running task's name and mappings are read from procfs. */
#pragma once

#include "lib/live/session.h"
#include "lib/stream/queue.h"

/* Adds COMM and MMAP records, stamped @time, to @pass for each event of @role that asks for them.
 */
void existing_gather(const struct session *s, const struct catalog *catalog, enum event_role role,
		     u64 time, struct pass *pass);

/* Under --pair=offcpu, gives @pass the threads of a running target that are asleep now. */
void existing_find_sleepers(const struct session *s, struct pass *pass);

/* A batch with the COMM and MMAP records that @source asks for, about @threads, at @time. */
struct batch *existing_describe(struct source *source, const struct numbers *threads, u64 time);
