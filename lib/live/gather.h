/*
 * Everything that becomes a batch in a live run: the rings' records, and those
 * that perf2json makes. Sources are in the catalog in the order of the plan.
 */
#pragma once

#include "lib/live/session.h"
#include "lib/pipeline/pipeline.h"
#include "lib/stream/queue.h"

/* Adds a source for each of the plan's events. */
void gather_sources(const struct session *s, struct catalog *catalog);

/* Drains the forward rings, or dumps the @backward ones. */
void gather_rings(struct session *s, const struct catalog *catalog, bool backward,
		  struct pass *pass);

/* COMM and MMAP records for what attached processes already have, stamped @time. */
void gather_existing(const struct session *s, const struct catalog *catalog, u64 time,
		     struct pass *pass);

/* A READ for each counting event, stamped @time. */
void gather_counts(const struct session *s, const struct catalog *catalog, u64 time,
		   struct pass *pass);

/*
 * Once @pipeline has had every ring's last record: sets each source's figures,
 * and adds a LOST for what the kernel had no room left to report.
 */
void gather_loss(const struct session *s, struct pipeline *pipeline, u64 time, struct pass *pass);
