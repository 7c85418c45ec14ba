/*
 * The buffered writer of stdout or -o. Callers add to ->w and mark where each record ends, so that
 * a reader never sees part of a record. After a failed write, or once the reader has left, further
 * records are dropped; output_close() returns the failure.
 */
#pragma once

#include <stdatomic.h>

#include "lib/base/error.h"
#include "lib/json/jsonw.h"

#define OUTPUT_FLUSH_SIZE (64 << 10)

struct output {
	struct buffer w;
	int fd;
	char *path;   /* null for stdout */
	char *header; /* of the CSV that an earlier variant has written, or null; owned */
	bool is_terminal;
	bool ended;	   /* the reader has left, or a write has failed */
	u64 lines_dropped; /* records given up after output_hurry() */

	/* Private. */
	int code;
	bool append, created, begun, is_file;
	size_t pipe_size;
	size_t *ends; /* where in ->w each record ends */
	size_t end_count, end_capacity;
	_Atomic u64 deadline;
};

/* Opens @path, or stdout if that is null. A file keeps its contents until output_begin(). */
struct error *output_open(struct output *out, const char *path, bool append);

/*
 * Closes a named file to other users, and empties it unless it is appended to. If an appended file
 * does not end in a newline, adds one and returns true.
 */
bool output_begin(struct output *out);

/*
 * Up to @size bytes of the contents that the output is appended to, as a string for free(). Null if
 * there are no such contents, and empty if they cannot be read.
 */
char *output_read_start(const struct output *out, size_t size);

/* Refuses a file that would keep earlier contents, for a @format that must start its file. */
struct error *output_check_fresh(const struct output *out, const char *format);

/* Before the first flush: whether output_rewrite_start() will be possible. */
bool output_can_rewrite(const struct output *out);

/* Flushes, and then writes @bytes over the start of the file. */
void output_rewrite_start(struct output *out, struct bytes bytes);

void output_flush(struct output *out);

/* For output_line_done(). */
void output_grow_ends(struct output *out);

/* Marks the end of a record, which may be several lines or none. A flush marks one too. */
static inline void output_line_done(struct output *out)
{
	if (unlikely(out->end_count == out->end_capacity))
		output_grow_ends(out);
	out->ends[out->end_count++] = buffer_size(&out->w);
	if (buffer_size(&out->w) >= OUTPUT_FLUSH_SIZE)
		output_flush(out);
}

/* Gives the reader half a second more to take the output, and then drops it. For any thread. */
void output_hurry(struct output *out);

static inline bool output_is_hurried(struct output *out)
{
	return atomic_load_explicit(&out->deadline, memory_order_relaxed);
}

/* Flushes and closes. A reader that left is no error. */
struct error *output_close(struct output *out);
