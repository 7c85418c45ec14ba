/*
 * From a record's bytes to a struct record. The decoder knows no file descriptors and no output
 * format, and serves live rings and perf.data alike. Whatever the bytes are, the record is safe to
 * read: bytes that do not fit the attr or the tracepoint's format set ->error.
 */
#pragma once

#include "lib/record/source.h"
#include "lib/trace/readable.h"

struct decode_options {
	const struct catalog *catalog;
	bool raw_fields, raw_bytes; /* how to show a payload */
	bool names;
	bool live;		     /* the records come straight from the kernel */
	struct kernel_lookup kernel; /* for names; ->find may be null */
};

struct decoder;

struct decoder *decoder_new(const struct decode_options *options);
void decoder_free(struct decoder *decoder);

/*
 * Decodes the record at @data, which @source wrote; @source is null if the record's id is unknown.
 * What @rec points to lasts until the next call, and no longer than @data.
 */
void decoder_decode(struct decoder *decoder, const struct source *source, const u8 *data,
		    bool synthetic, struct record *rec);

/* Under --names, sets ->names of the sample @rec. */
void decoder_add_names(struct decoder *decoder, struct record *rec);

/*
 * Call with each record that is not a sample, in time order. The decoder learns from them which
 * tasks are 32-bit, and so how to name their system calls.
 */
void decoder_observe(struct decoder *decoder, const struct record *rec);
