/*
 * From a record's bytes to a struct record. The decoder knows no file descriptors and no output
 * format, and serves live rings and perf.data alike. Whatever the bytes are, the record is safe to
 * read: what does not fit its layout is told in ->error, the same for every output.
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
 * Decodes the whole record at @data, which @source wrote, or else an unknown event. What @rec
 * points to lasts until the next call, or as long as @data if that is shorter.
 */
void decoder_decode(struct decoder *decoder, const struct source *source, const u8 *data,
		    bool synthetic, struct record *rec);

/* Adds the readable forms of a sample's payload, if the options ask for those. */
void decoder_add_names(struct decoder *decoder, struct record *rec);

/* Shows it each record that is not a sample, in time order, since names can depend on them. */
void decoder_observe(struct decoder *decoder, const struct record *rec);
