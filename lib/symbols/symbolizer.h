/*
 * Addresses to names. The symbolizer follows every address space through the
 * records that it observes, which must come in time order.
 */
#pragma once

#include "lib/base/error.h"
#include "lib/record/frame.h"
#include "lib/record/record.h"

struct symbolizer;

struct symbolizer_options {
	bool live;	  /* the processes are running here, so procfs knows them */
	bool same_kernel; /* the records come from the running kernel, so kallsyms applies */
	bool everyone;	  /* any process may be sampled, so read all of procfs first */
	bool unwind;	  /* take user frames from the sampled registers and stack */
	bool lines;	  /* add source lines and inlined functions */
	bool frame_rules; /* read the files' unwind rules; the symbolizer sets it when it needs them
			   */

	/* For a recording, to tell a file that has changed since. Each is 0 if it is unknown. */
	u64 written_at;		   /* the recording's own mtime, in nanoseconds */
	u64 clock_time, wall_time; /* one moment on the records' clock and on the wall clock */
};

/* No symbols are read until an address needs them. Each problem is added to @warnings once. */
struct symbolizer *symbolizer_new(const struct symbolizer_options *options,
				  struct warnings *warnings);

/* There are no more records: gives the warnings that depend on the whole run. */
void symbolizer_finish(struct symbolizer *symbolizer);
void symbolizer_free(struct symbolizer *symbolizer);

/* Sets the options ->unwind and ->lines. Call it before the first record. */
void symbolizer_want(struct symbolizer *symbolizer, bool unwind, bool lines);

/* A build id that a perf.data file lists for @path, for mappings that carry none. */
void symbolizer_expect(struct symbolizer *symbolizer, const char *path, struct bytes build_id);

/*
 * Call with each record that is not a sample, as soon as it is read. A mapped file is opened now,
 * before it can be deleted.
 */
void symbolizer_preview(struct symbolizer *symbolizer, const struct record *rec);

/* Call with each record that is not a sample, in time order among the samples. */
void symbolizer_observe(struct symbolizer *symbolizer, const struct record *rec);

/* The thread's name now, or null. */
const char *symbolizer_comm(struct symbolizer *symbolizer, s32 pid, s32 tid);

/*
 * Gives the sample @rec its comm, the symbols of the addresses that it shows and, @with_frames, its
 * stack. They last until the next call.
 */
void symbolizer_annotate(struct symbolizer *symbolizer, struct record *rec, bool with_frames);

/*
 * The frame of @address in a PERF_RECORD_MISC_* CPU @mode. It is valid until the next sample is
 * annotated.
 */
const struct frame *symbolizer_frame(struct symbolizer *symbolizer, s32 pid, unsigned int mode,
				     u64 address);

/* The kernel symbol at @address, or null. The name is valid until the next call. */
const char *symbolizer_kernel(struct symbolizer *symbolizer, u64 address, u64 *offset);
