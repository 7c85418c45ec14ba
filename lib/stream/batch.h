/* A batch is a run of whole kernel records, copied from one ring or read from a file. */
#pragma once

#include "lib/stream/source.h"

struct batch {
	struct batch *next;
	struct source *like; /* as for catalog_identify() */
	size_t ring;	     /* which ring the records are from; 0 for a file */
	bool exclusive;	     /* ->like wrote them all, whatever ids they carry */
	bool synthetic;	     /* made by perf2json; see lib/abi/synthetic.h */
	bool replayed;	     /* older than the stream by design, so never counted as late */
	size_t size;
	u8 data[] __attribute__((aligned(8)));
};

/* Room for @size bytes, which are not cleared; null if memory has run out. Freed by free(). */
static inline struct batch *batch_try_new(struct source *like, size_t size)
{
	struct batch *batch = malloc(sizeof(*batch) + size);

	if (batch)
		*batch = (struct batch){ .like = like, .size = size };
	return batch;
}

/* The same, where there is no way to go on without it. */
static inline struct batch *batch_new(struct source *like, size_t size)
{
	struct batch *batch = mem_resize(NULL, sizeof(*batch) + size);

	*batch = (struct batch){ .like = like, .size = size };
	return batch;
}
