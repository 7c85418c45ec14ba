/*
 * The files of records that perf record --threads writes, one for each ring, read side
 * by side. The next batch always comes from the file that is furthest behind in time,
 * so only a little of each file has to wait in memory.
 */
#pragma once

#include "lib/stream/batch.h"

struct directory {
	u64 time;	      /* every record older than this has been handed out */
	u64 kernel_types;     /* a bit for each type so far */
	u64 progress;	      /* bytes read from all the files */
	struct error *damage; /* the first; a file ends at its damage, and the others go on */

	/* Private. */
	struct directory_file *files;
	size_t count;
	u64 held; /* bytes handed out since ->time last moved */
};

/* @paths must outlive @directory. If @catalog is null, the files are read one after another. */
void directory_open(struct directory *directory, const struct strings *paths,
		    const struct catalog *catalog);

/* Gives the caller the next batch, or null at the end. */
struct batch *directory_next(struct directory *directory);

void directory_close(struct directory *directory);
