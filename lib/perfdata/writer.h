/*
 * Writes what goes around the records of a recording, in the pipe form or the file
 * form of recording.h. Everything is added to a buffer; the caller does the writing.
 */
#pragma once

#include "lib/base/buffer.h"
#include "lib/perfdata/header.h"

struct writer_event {
	const char *name;
	struct attr attr;
	u64 *ids;
	size_t id_count;		   /* at least 1 */
	size_t group_size;		   /* itself and the members that follow; 0 for a member */
	const struct trace_format *format; /* null unless it is a tracepoint */
};

/* What the recording says about itself. The writer owns none of it. */
struct writer_header {
	const char *hostname, *kernel;		 /* null if unknown */
	const char *version, *cpu_name, *cpu_id; /* likewise */
	const char *machine;			 /* as uname -m has it, or null */
	const struct strings *command_line;	 /* may be null */
	unsigned int long_size;
	u32 cpus_possible, cpus_online; /* 0 if unknown */
	u64 clock_time, wall_time;	/* one moment on both clocks; 0 if unknown */
	struct writer_event *events;
	size_t event_count;
	const struct header_build_id *build_ids;
	size_t build_id_count;
};

/* The pipe form: all of the header comes first. */
void writer_begin_pipe(struct buffer *out, const struct writer_header *header);

/* Repeats FEATURE_VERSION, so that a reader can tell a whole pipe from a truncated one. */
void writer_end_pipe(struct buffer *out, const struct writer_header *header);

/* Adds the events from number @first on to a pipe that has begun. */
void writer_add_pipe_events(struct buffer *out, const struct writer_header *header, size_t first);

/* Adds the build ids from number @first on. A pipe may have them at any point. */
void writer_add_pipe_build_ids(struct buffer *out, const struct writer_header *header,
			       size_t first);

/*
 * The file form. Until it is ended, its data size is 0, which marks it as unfinished, and it lacks
 * its features. So the pipe form's header goes between the attrs and the records as well, where
 * perf does not look and recording.c finds it.
 */
void writer_begin_file(struct buffer *out, const struct writer_header *header,
		       struct file_header *file);

/* Adds what follows @data_size bytes of records. Then write @file over the start of the file. */
void writer_end_file(struct buffer *out, const struct writer_header *header,
		     struct file_header *file, u64 data_size);

/* A round marker, which lets a reader print what came before the previous one. */
void writer_add_marker(struct buffer *out);

/* A round marker that also holds the time of the run's end. perf ignores a marker's body. */
void writer_add_end_marker(struct buffer *out, u64 time);
