/*
 * Reads a perf.data recording as batches of kernel records, without perf's own records. Those fill
 * in ->header, or say up to which time all records have been read.
 *
 * perf empties one ring after another, and ends each such round with a marker. Whatever follows a
 * marker is newer than all that came before the previous one.
 *
 * Of a directory, this reads the main file, and directory.h the others.
 */
#pragma once

#include "lib/perfdata/recording.h"
#include "lib/perfdata/walker.h"
#include "lib/stream/batch.h"

/* What follows a batch. */
enum reader_stop {
	READER_MORE,
	READER_ROUND,	/* a marker; of those that come close together, only some are reported */
	READER_SETTLED, /* a marker and then silence: perf has found every ring empty */
	READER_END,
};

struct reader {
	struct header header; /* may grow with each batch of a pipe */
	struct recording recording;
	struct walker walker;
	bool reached_end; /* no damage has kept a record from being read */
	struct warnings *warnings;
	u64 delivered;	   /* bytes of kernel records so far */
	struct batch *aux; /* AUX bytes that follow the last batch; take them after each call */

	/* Private. */
	struct batch *batch;
	u64 batch_time;		     /* when it was begun */
	u64 round_start, round_time; /* ->delivered and the time at the last reported marker */
	bool at_marker, warned_of_type;
};

/* @path is a file, a directory, or "-". Call reader_close() even after a failure. */
struct error *reader_open(struct reader *reader, const char *path, struct warnings *warnings);
void reader_close(struct reader *reader);

/*
 * Gives the caller the next @batch, or null if there is none. It returns within a moment even if a
 * pipe is silent. On an error, *@batch has the whole records that came before the damage.
 */
struct error *reader_next(struct reader *reader, struct batch **batch, enum reader_stop *stop);

/*
 * If the recording is a finished file and not compressed, maps the rest of it. Give each later
 * batch that lies in a mapping to left_stacks_copy_rest(), and call input_check() after the last.
 */
void reader_map(struct reader *reader);

/* How many bytes of ->recording.total have been read. */
static inline u64 reader_progress(const struct reader *reader)
{
	return reader->walker.in.offset - reader->recording.start;
}
