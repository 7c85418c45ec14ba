/* What the events counted: the READ lines, and SUMMARY's figures. */
#pragma once

#include "lib/live/session.h"
#include "lib/stream/queue.h"

/* Adds the READ lines of every counting event, stamped @time. */
void counts_gather(const struct session *s, const struct catalog *catalog, u64 time,
		   struct pass *pass);

/* Warns if --per has no counts to split, or cannot split them by thread. */
void counts_lint_per(const struct plan *plan, enum per_mode per, struct warnings *warnings);

/* At the end: reads @p into @source for SUMMARY, and warns if @p did not run all the time. */
void counts_settle(const struct session *s, struct planned *p, struct source *source,
		   struct warnings *warnings);
