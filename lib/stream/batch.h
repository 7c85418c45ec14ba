/* A batch is a run of whole kernel records, copied from one ring or read from a file. */
#pragma once

#include "lib/base/shared.h"
#include "lib/record/source.h"
#include "lib/record/synthetic.h"

/* An AUX area is known by one of these, plus the number of its ring, CPU or thread. */
#define AUX_OF_RING BIT(32)
#define AUX_OF_CPU BIT(33)
#define AUX_OF_THREAD BIT(34)

struct batch {
	struct batch *next;
	struct source *like; /* an event whose attr says where a record's id is */
	size_t ring;	     /* which ring the records are from; 0 for a file */
	bool exclusive;	     /* ->like wrote them all, whatever ids they carry */
	bool synthetic;	     /* made by perf2json; see lib/record/synthetic.h */
	bool replayed;	     /* older than the stream by design, so never counted as late */

	/* What the ring can tell about gaps; see gaps.h. */
	bool has_one_thread, has_one_event; /* no other thread, or event, writes to the ring */
	bool gaps_are_known;		    /* a survey of the recording has found them already */
	bool follows_gap;		    /* records before the first were overwritten */
	u64 full_until; /* records after the last may have been dropped up to this time; or 0 */

	/* If ->aux_stream is set, ->size is 0, and ->data has bytes of that AUX area instead. */
	u64 aux_stream, aux_offset, aux_size;
	bool aux_was_full; /* the area had no room left, which stops its event */
	bool aux_is_spent; /* its last byte is in a line */

	size_t size;
	u8 *data;
	struct bytes stacks;   /* the records in the file, or empty; see left_stacks.h */
	struct shared *shared; /* holds ->stacks, or else ->data; null if the batch has all */
};

/* Room for @size bytes, which are not cleared. */
static inline struct batch *batch_new(struct source *like, size_t size)
{
	struct batch *batch = mem_resize(NULL, sizeof(*batch) + size);

	*batch = (struct batch){ .like = like, .size = size, .data = (u8 *)(batch + 1) };
	return batch;
}

/* Room for the @size bytes at @offset in the AUX area @stream. */
static inline struct batch *batch_new_aux(u64 stream, u64 offset, size_t size)
{
	struct batch *batch = batch_new(NULL, size);

	*batch = (struct batch){
		.data = batch->data, .aux_stream = stream, .aux_offset = offset, .aux_size = size
	};
	return batch;
}

/* Gives a batch_new() room for @size bytes. The batch may move. */
static inline struct batch *batch_resize(struct batch *batch, size_t size)
{
	batch = mem_resize(batch, sizeof(*batch) + size);
	batch->size = size;
	batch->data = (u8 *)(batch + 1);
	return batch;
}

/* A batch that points to @records in @shared, without a copy. Their bytes may be overwritten. */
static inline struct batch *batch_in_place(struct shared *shared, struct bytes records)
{
	struct batch *batch = batch_new(NULL, 0);

	batch->size = records.size;
	batch->data = (u8 *)records.data;
	batch->shared = shared_get(shared);
	return batch;
}

/* @batch may be null. */
static inline void batch_free(struct batch *batch)
{
	if (batch)
		shared_put(batch->shared);
	free(batch);
}

static inline void batch_free_at(struct batch **batch)
{
	batch_free(*batch);
}

#define AUTO_BATCH AUTO(batch_free_at)

/* The source of the record at @data, or null if its id is unknown. */
static inline struct source *batch_source(const struct batch *batch, const struct catalog *catalog,
					  const u8 *data)
{
	return batch->exclusive || catalog->count == 1
		       ? batch->like
		       : catalog_identify(catalog, batch->like, data);
}

/* The attr to decode the record at @data with. */
static inline const struct attr *batch_attr(const struct batch *batch, const struct source *source,
					    const u8 *data)
{
	return batch->synthetic ? synthetic_attr(record_header_at(data).type) : &source->attr;
}

/* A batch of the records in @records, which is left empty. */
static inline struct batch *batch_of_synthetic(struct source *source, struct synthetic *records)
{
	struct batch *batch = batch_new(source, records->size);

	if (records->size)
		memcpy(batch->data, records->data, records->size);
	batch->exclusive = batch->synthetic = true;
	free(TAKE(records->data));
	records->size = records->capacity = 0;
	return batch;
}
