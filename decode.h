/*
 * A located record to one JSON line. The decoder knows no file descriptors, and
 * serves live rings and perf.data alike. Whatever the bytes are, the line is
 * whole and valid: what does not fit its layout is reported in the line itself.
 */
#pragma once

#include "lib/abi/arch.h"
#include "lib/record/source.h"
#include "lib/symbols/symbolizer.h"

struct decode_options {
	const struct catalog *catalog;
	const struct arch *arch;
	struct symbolizer *symbolizer; /* needed for ->names and ->symbols */
	const json_t *tags;	       /* may be null */
	bool raw_fields, raw_bytes, names, symbols;
};

struct decoder;

struct decoder *decoder_new(const struct decode_options *options);
void decoder_free(struct decoder *decoder);

/* Makes timestamps count from @origin. */
void decoder_set_origin(struct decoder *decoder, u64 origin);

/*
 * Adds the line of @rec to @w. @source is null if the record's event is unknown.
 * Returns false if the line has an "error".
 */
bool decoder_emit(struct decoder *decoder, const struct source *source, const struct record *rec,
		  bool synthetic, struct buffer *w);
