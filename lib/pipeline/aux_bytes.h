/*
 * The bytes of AUX areas, such as a processor's trace. They come in batches of their own (see
 * batch.h), and wait here until the PERF_RECORD_AUX that names them is printed.
 */
#pragma once

#include "lib/base/error.h"
#include "lib/stream/batch.h"
#include "lib/stream/ledger.h"

/* Zeroed, it is ready for a live run, in which bytes always come before their record. */
struct aux_bytes {
	/* Set by the reader of a recording, in which bytes follow their record. */
	bool is_recording, is_wanted, may_follow;
	u64 round; /* rises with each round of the recording */

	/* Private. */
	u64 pieces, named, given; /* batches so far; bytes in AUX records, and in lines */
	struct idmap streams;
	struct values members; /* of the last AUX record */
	u64 last_round;	       /* in which bytes that are missing may still come; or 0 */
	bool warned_of_truncation, warned_of_absence;
};

/* Takes ownership of @piece, a batch whose ->aux_stream is set. */
void aux_bytes_add(struct aux_bytes *aux, struct batch *piece, struct ledger *ledger,
		   struct warnings *warnings);

/*
 * Adds "data" to @rec, an AUX record from @ring, and reports a truncation. The bytes last until the
 * next call. Returns false, having done nothing, if @rec must wait for its bytes.
 */
bool aux_bytes_join(struct aux_bytes *aux, struct record *rec, size_t ring, struct ledger *ledger,
		    struct warnings *warnings);

/* Warns if a recording has @stored bytes of AUX trace, and not all of them were printed. */
void aux_bytes_warn_of_rest(const struct aux_bytes *aux, u64 stored, struct warnings *warnings);

void aux_bytes_free(struct aux_bytes *aux);
