/*
 * Batches that wait for their turn in a temporary file. A pipe cannot be read twice, so
 * when its round markers are far apart or missing, nothing tells which records can be
 * printed yet. They are set aside here, and come back oldest first.
 */
#pragma once

#include "lib/perfdata/survey.h"
#include "lib/stream/batch.h"

/* Zeroed, it is empty. */
struct spill {
	u64 newest; /* the latest timestamp that it has been given */

	/* Private. */
	bool is_open, has_failed, is_sorted;
	int fd;
	u64 size;
	struct spilled_batch *batches;
	size_t count;
};

/*
 * Frees @batch and returns true once it is in the file. Otherwise the caller keeps it: it has
 * no timestamp to wait for, or the file cannot be written, which is one of the @warnings.
 */
bool spill_put(struct spill *spill, struct batch *batch, const struct catalog *catalog,
	       struct warnings *warnings);

/* The oldest timestamp in the file, or SURVEY_NO_TIME if it is empty. */
u64 spill_oldest(struct spill *spill);

/* Gives the caller the batch that has that timestamp. */
struct error *spill_take(struct spill *spill, struct batch **batch);

void spill_free(struct spill *spill);
